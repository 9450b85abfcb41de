package outbox

// fairQueue is a queue in which groups take turns, as do the groups within each: a
// machine with thousands of questions holds up no other, nor an agent its neighbour.
type fairQueue struct {
	jobs   []Job
	groups map[string]*fairQueue
	order  []string // the groups, the next one first
}

func (q *fairQueue) push(j Job, path ...string) {
	if len(path) == 0 {
		q.jobs = append(q.jobs, j)
		return
	}
	group := q.groups[path[0]]
	if group == nil {
		if q.groups == nil {
			q.groups = map[string]*fairQueue{}
		}
		group = &fairQueue{}
		q.groups[path[0]], q.order = group, append(q.order, path[0])
	}
	group.push(j, path[1:]...)
}

func (q *fairQueue) empty() bool { return len(q.jobs)+len(q.order) == 0 }

// pop takes the next job of a queue that is not empty. Those in no group come first.
func (q *fairQueue) pop() (j Job) {
	if len(q.jobs) > 0 {
		j, q.jobs = q.jobs[0], q.jobs[1:]
		return j
	}
	name := q.order[0]
	group := q.groups[name]
	j, q.order = group.pop(), q.order[1:]
	if group.empty() {
		delete(q.groups, name)
	} else {
		q.order = append(q.order, name)
	}
	return j
}
