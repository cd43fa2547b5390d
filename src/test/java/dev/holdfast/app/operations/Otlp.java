package dev.holdfast.app.operations;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Reads the spans of an OTLP export, which are Protocol Buffers. The numbers are those of the fields in trace.proto. */
final class Otlp {
    private Otlp() {}

    record Span(String node, String trace, String name, boolean root) {}

    static Stream<Span> spans(byte[] export) {
        return fields(export, 1)
                .flatMap(resourceSpans -> fields(resourceSpans, 2)
                        .flatMap(scopeSpans -> fields(scopeSpans, 2))
                        .map(span -> new Span(
                                node(resourceSpans),
                                HexFormat.of()
                                        .formatHex(fields(span, 1).findFirst().orElseThrow()),
                                text(span, 5),
                                fields(span, 4).findAny().isEmpty())));
    }

    private static String node(byte[] resourceSpans) {
        return fields(resourceSpans, 1)
                .flatMap(resource -> fields(resource, 1))
                .filter(attribute -> text(attribute, 1).equals("service.instance.id"))
                .flatMap(attribute -> fields(attribute, 2))
                .map(value -> text(value, 1))
                .findFirst()
                .orElseThrow();
    }

    private static String text(byte[] message, int number) {
        return new String(fields(message, number).findFirst().orElseThrow(), UTF_8);
    }

    /** The values of one length-delimited field. */
    private static Stream<byte[]> fields(byte[] message, int number) {
        List<byte[]> values = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(message); in.hasRemaining(); ) {
            int tag = varint(in);
            if ((tag & 7) == 0) {
                varint(in);
                continue;
            }
            byte[] value = new byte
                    [switch (tag & 7) {
                        case 1 -> Long.BYTES;
                        case 5 -> Integer.BYTES;
                        default -> varint(in);
                    }];
            in.get(value);
            if (tag >> 3 == number) {
                values.add(value);
            }
        }
        return values.stream();
    }

    private static int varint(ByteBuffer in) {
        byte next = in.get();
        return next >= 0 ? next : (next & 0x7f) | (varint(in) << 7);
    }
}
