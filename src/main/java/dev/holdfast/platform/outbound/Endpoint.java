package dev.holdfast.platform.outbound;

import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.EmptyWebhookSecretException;
import com.standardwebhooks.exceptions.WebhookSigningException;
import dev.holdfast.platform.config.Secret;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A user's service that Holdfast sends requests to.
 *
 * @param url as {@link OutboundClient#checkUrl} gave it. It is a secret, because it may hold a password or a token
 * @param key signs the requests, in the form of Standard Webhooks
 * @param formerKey signs them too, while the service changes over to {@code key}
 */
public record Endpoint(Secret url, Secret key, @Nullable Secret formerKey) {
    public Endpoint(Secret url, Secret key) {
        this(url, key, null);
    }

    public static Secret newKey() {
        byte[] bits = HexFormat.of().parseHex(Secret.random().reveal());
        return new Secret(Webhook.SECRET_PREFIX + Base64.getEncoder().encodeToString(bits));
    }

    /** The headers by which the service knows that Holdfast sent this body, and when. */
    Map<String, String> signatureHeaders(String messageId, Instant now, String body) {
        String former = formerKey == null ? "" : " " + sign(formerKey, messageId, now, body);
        return Map.of(
                Webhook.UNBRANDED_MSG_ID_KEY,
                messageId,
                Webhook.UNBRANDED_MSG_TIMESTAMP_KEY,
                Long.toString(now.getEpochSecond()),
                Webhook.UNBRANDED_MSG_SIGNATURE_KEY,
                sign(key, messageId, now, body) + former);
    }

    private static String sign(Secret key, String messageId, Instant now, String body) {
        try {
            return new Webhook(key.reveal()).sign(messageId, now.getEpochSecond(), body);
        } catch (EmptyWebhookSecretException | WebhookSigningException e) {
            throw new IllegalStateException("A request cannot be signed", e);
        }
    }
}
