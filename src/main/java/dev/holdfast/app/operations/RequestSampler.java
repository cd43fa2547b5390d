package dev.holdfast.app.operations;

import dev.holdfast.platform.config.Settings;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.trace.data.LinkData;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import io.opentelemetry.sdk.trace.samplers.SamplingResult;
import jakarta.inject.Singleton;
import java.util.List;

/** A sampler that lets only a request begin a trace. Otherwise heartbeats and polls would begin several traces a second. */
@Singleton
class RequestSampler implements Sampler {
    private final Sampler requests;

    RequestSampler(Settings settings) {
        this.requests = Sampler.parentBased(
                Sampler.traceIdRatioBased(settings.telemetry().tracedPercent() / 100.0));
    }

    @Override
    public SamplingResult shouldSample(
            Context parent, String traceId, String name, SpanKind kind, Attributes attributes, List<LinkData> links) {
        boolean inTrace = Span.fromContext(parent).getSpanContext().isValid();
        return kind == SpanKind.SERVER || inTrace
                ? requests.shouldSample(parent, traceId, name, kind, attributes, links)
                : SamplingResult.drop();
    }

    @Override
    public String getDescription() {
        return "requests only: " + requests.getDescription();
    }
}
