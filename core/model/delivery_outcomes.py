"""What becomes of an ask as its destinations are reached, fail or are added."""

from yourcall.model.builder import TransitionBuilder
from yourcall.model.result import Status


class DeliveryOutcomes:
    """Escalates an ask, and settles one that has no destination left to try."""

    def __init__(self, builder: TransitionBuilder) -> None:
        self.builder = builder
        self.ask = builder.ask
        self.state = builder.state

    def escalate(self) -> None:
        self.builder.record("escalated", to=list(self.ask.request.escalate[self.state.escalations].to))
        self.state.escalations += 1

    def unreached(self) -> list[str]:
        """The destinations to which a notice is still owed."""
        done = {*self.state.delivered, *self.state.failures}
        return [destination for destination in self.ask.request.stages if destination not in done]

    def finish_notice(self) -> None:
        if self.ask.request.notice and not self.unreached():
            status = Status.DELIVERED if self.state.delivered else Status.UNDELIVERED
            self.builder.settle(status, "; ".join(self.state.failures.values()) or None)

    def fail_delivery(self, destination: str, error: str) -> None:
        """Note a failed destination. Once all have failed, escalate at once or end as undelivered."""
        self.state.failures = failures = {**self.state.failures, destination: f"{destination}: {error}"}
        self.builder.record("delivery_failed", to=destination, error=error)
        if self.ask.request.notice:
            self.finish_notice()
            return
        while all(name in failures for name in self.ask.destinations):
            if self.ask.next_escalation is None:
                self.builder.settle(Status.UNDELIVERED, "; ".join(failures.values()))
                return
            self.escalate()
