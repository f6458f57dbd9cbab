"""Random search. NiaPy's own ignores the starting population, and draws all its candidates in advance."""

from typing import Any

from niapy.algorithms import Algorithm

from churnlab.record import Array


class RandomSearch(Algorithm):
    """Draws one new point in each iteration."""

    def run_iteration(
        self, task: Any, population: Array, losses: Array, best: Array, best_loss: float, **state: Any
    ) -> tuple[Array, Array, Array, float, dict[str, Any]]:
        point = self.uniform(task.lower, task.upper)
        loss = task.eval(point)
        if loss < best_loss:
            best, best_loss = point, loss
        return population, losses, best, best_loss, state
