package chat

// rota is a queue in which groups take turns, as do the groups within each: a
// machine with thousands of questions holds up no other, nor an agent its neighbour.
type rota struct {
	jobs   []job
	groups map[string]*rota
	turns  []string // the groups, the next one first
}

func (r *rota) push(j job, path ...string) {
	if len(path) == 0 {
		r.jobs = append(r.jobs, j)
		return
	}
	group := r.groups[path[0]]
	if group == nil {
		if r.groups == nil {
			r.groups = map[string]*rota{}
		}
		group = &rota{}
		r.groups[path[0]], r.turns = group, append(r.turns, path[0])
	}
	group.push(j, path[1:]...)
}

func (r *rota) empty() bool { return len(r.jobs)+len(r.turns) == 0 }

// pop takes the next job of a rota that is not empty. Those in no group come first.
func (r *rota) pop() (j job) {
	if len(r.jobs) > 0 {
		j, r.jobs = r.jobs[0], r.jobs[1:]
		return j
	}
	name := r.turns[0]
	group := r.groups[name]
	j, r.turns = group.pop(), r.turns[1:]
	if group.empty() {
		delete(r.groups, name)
	} else {
		r.turns = append(r.turns, name)
	}
	return j
}
