"""An agent that repeats one call, and exports its spans, a log record and a metric with the official gRPC exporters."""

import time

from opentelemetry.exporter.otlp.proto.grpc.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.grpc.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SEARCH = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "search",
    "gen_ai.tool.call.arguments": '{"q": "tea"}',
    "gen_ai.tool.call.result": "nothing",
}
REPLY = {"role": "assistant", "parts": [{"type": "text", "content": "There is no tea in the shop."}]}

traces = TracerProvider()
traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
metrics = MeterProvider(metric_readers=[PeriodicExportingMetricReader(OTLPMetricExporter())])

tracer = traces.get_tracer("shop")
with tracer.start_as_current_span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
    for _ in range(3):
        # Spans within a millisecond of each other could be taken for one batch of calls.
        time.sleep(0.005)
        tracer.start_span("search", attributes=SEARCH).end()
    with tracer.start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}):
        logs.get_logger("shop").emit(
            event_name="gen_ai.client.inference.operation.details",
            attributes={"gen_ai.output.messages": [REPLY]},
        )
metrics.get_meter("shop").create_counter("searches").add(3)
for provider in (metrics, logs, traces):
    provider.shutdown()
print("There is no tea in the shop.")
