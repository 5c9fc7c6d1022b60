"""How the cores are shared, when there are more cameras than they can look at."""

import threading

from apps.watch import lookers


class Waiting:
    """A camera whose look lasts until it is let go."""

    def __init__(self, turn_ts):
        self.turn_ts, self.go = turn_ts, threading.Event()

    def is_due(self, now_ts):
        return True

    def next_look(self):
        return lambda: self.go.wait(20)


def test_the_earliest_turns_go_first_and_no_camera_is_looked_at_twice_at_once():
    posts, shared = [Waiting(-number) for number in range(20)], lookers.Lookers()
    shared.begin(posts)
    first, *others = shared.going
    assert [first, *others] == posts[::-1][: 2 * lookers.THREADS]
    first.go.set()
    shared.going[first][0].result()
    assert list(shared.ended()) == [first]
    first.turn_ts = 1
    shared.begin(posts)
    assert list(shared.going) == [*others, posts[-2 * lookers.THREADS - 1]]
    for post in posts:
        post.go.set()


def test_a_look_that_hangs_is_handed_back_to_be_waited_for(monkeypatch):
    shared, post = lookers.Lookers(), Waiting(0)
    monkeypatch.setattr(lookers, "_OVERDUE_S", 0)
    shared.begin([post])
    assert not shared.ended()[post].done()
    post.go.set()
