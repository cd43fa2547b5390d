package dev.holdfast.harness;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** For {@link Proxy#rewrite}: gives calls and their answers a field that no node knows, as a later version would. */
public final class NewerPeer implements UnaryOperator<String> {
    private static final String FIELD = "\"added_later\":{\"list\":[1]},";
    private static final Pattern JSON_MESSAGE = Pattern.compile(
            "(?is)\\A((?:POST /peer/calls/|HTTP/1.1 200 ).*?content-length: )(\\d+)(.*?\r\n\r\n\\{)(?=\")");

    private final AtomicInteger rewritten = new AtomicInteger();

    @Override
    public String apply(String bytes) {
        Matcher message = JSON_MESSAGE.matcher(bytes);
        if (!message.lookingAt()) {
            return bytes;
        }
        rewritten.incrementAndGet();
        int length = Integer.parseInt(message.group(2)) + FIELD.length();
        return message.group(1) + length + message.group(3) + FIELD + bytes.substring(message.end());
    }

    public int rewritten() {
        return rewritten.get();
    }
}
