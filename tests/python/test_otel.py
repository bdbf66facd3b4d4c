"""Spans, as the official SDK exports them."""

import asyncio
from pathlib import Path

import pytest
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from hutch import Audit, Sandbox
from hutch.integrations.otel import Spans
from support import in_new_process

TOOLS = {"f": lambda **args: 1, "g": lambda **args: 2}


class Tracing:
    def __init__(self) -> None:
        self.exporter = InMemorySpanExporter()
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("test")
        self.destination = Spans(provider)

    def spans(self) -> tuple[ReadableSpan, ...]:
        return self.exporter.get_finished_spans()

    def tree(self) -> list[tuple[str, str | None]]:
        names = {span.context.span_id: span.name for span in self.spans() if span.context}
        return [(span.name, names[span.parent.span_id] if span.parent else None) for span in self.spans()]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_span_a_run_and_a_child_an_effect(is_async: bool, tmp_path: Path) -> None:
    tracing = Tracing()
    audit = Audit(tmp_path / "audit", tracing.destination, redact=["pin"])
    box = Sandbox(TOOLS, policy="allow call f", audit=audit)
    code = "await tools.f({n: 0.1, big: 10n ** 30n, a: [{pin: 'hunter2'}]}); await tools.g({pin: 'hunter2'})"
    with tracing.tracer.start_as_current_span("turn"):
        asyncio.run(box.arun(code)) if is_async else box.run(code)
    assert tracing.tree() == [
        ("hutch.call f", "hutch.run"),
        ("hutch.call g", "hutch.run"),
        ("hutch.run", "turn"),
        ("turn", None),
    ]
    allowed, denied, run, _ = (dict(span.attributes or {}) for span in tracing.spans())
    assert allowed["hutch.args"] == f'{{"n":0.1,"big":{10**30},"a":[{{"pin":"[redacted]"}}]}}'
    assert (allowed["hutch.verdict"], allowed["hutch.outcome"], denied["hutch.verdict"]) == ("allow", "ok", "deny")
    assert (run["hutch.status"], run["hutch.hash"]) == ("error", audit.last_hash)
    assert [span.status.is_ok for span in tracing.spans()] == [True, False, False, True]
    assert not any("hunter2" in span.to_json() for span in tracing.spans())


def test_file_operations_are_children(tmp_path: Path) -> None:
    tracing = Tracing()
    (tmp_path / "a").write_text("a")
    Sandbox(mounts={"/m": tmp_path}, audit=Audit(tracing.destination)).run("cat /m/a; echo > /m/a", "sh")
    assert tracing.tree() == [("hutch.file read", "hutch.run"), ("hutch.file write", "hutch.run"), ("hutch.run", None)]
    assert [(span.attributes or {}).get("hutch.outcome") for span in tracing.spans()] == ["ok", "refused", None]


def test_a_pause_leaves_no_span_open() -> None:
    tracing = Tracing()
    box = Sandbox(TOOLS, policy="allow call *\nask call f", audit=Audit(tracing.destination))
    box.run("await tools.f()")
    assert tracing.tree() == [("hutch.call f", "hutch.run"), ("hutch.run", None)]
    with tracing.tracer.start_as_current_span("later"):
        box.approve(box.pending[0].id)
        box.resume()
    assert tracing.tree()[2:-1] == [("hutch.ruling", "later"), ("hutch.call f", "hutch.run"), ("hutch.run", "later")]
    assert all(span.status.is_ok for span in tracing.spans())


def test_opentelemetry_is_needed_only_for_spans() -> None:
    assert "hutch[otel]" in in_new_process("""
        import sys
        sys.modules["opentelemetry"] = None
        import hutch
        assert hutch.Sandbox(audit=hutch.Audit(len)).run("1").value == 1
        try:
            import hutch.integrations.otel
        except ImportError as problem:
            print(problem)
    """)
