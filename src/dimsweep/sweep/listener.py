"""How a sweep tells its caller what is happening."""

from dimsweep.tracking.records import Run


class Listener:
    """Hears everything and shows nothing."""

    def note(self, text: str) -> None:
        pass

    def expect(self, trials: int) -> None:
        """This many more trials are coming, reused ones included."""

    def working(self, text: str) -> None:
        pass

    def settled(self, run: Run, *, reused: bool) -> None:
        pass
