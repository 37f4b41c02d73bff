"""Several observers on one core."""

from ascendrun.device.steps.observer import Observer, ObserverPair


class Batching(Observer):
    def __init__(self):
        self.batch = set()

    def write_scalar(self, tensor, index, site):
        self.batch.add(index)
        return self.batch


def test_a_batch_of_one_observer_hides_no_store_from_the_other():
    first, second = Batching(), Batching()
    assert ObserverPair(first, second).write_scalar(None, 7, None) is None
    assert first.batch == second.batch == {7}
