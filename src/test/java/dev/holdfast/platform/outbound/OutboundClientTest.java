package dev.holdfast.platform.outbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.RequestOptions;
import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Vert.x is a mock and the addresses are literals, so no socket is opened and no name is resolved, whatever the client does. */
class OutboundClientTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final List<String> called = new ArrayList<>();
    private final OutboundClient client = new OutboundClient(
            (Vertx) mock(Vertx.class),
            OperatorSettings.from(new Environment(Map.of()))
                    .complete(new Secret("postgresql://unused.invalid/unused"), Secret.random()));

    @Test
    void aUrlWithALinkLocalAddressIsRefused() {
        assertThatThrownBy(() ->
                        client.checkUrl("url", "http://169.254.0.1/").await().atMost(PATIENCE))
                .hasMessageContaining("link-local");
        assertThat(client.checkUrl("url", "http://127.0.0.1/")
                        .await()
                        .atMost(PATIENCE)
                        .reveal())
                .isEqualTo("http://127.0.0.1/");
    }

    @Test
    void aLinkLocalAddressIsNeverCalled() {
        assertThatThrownBy(() -> download("http://169.254.0.1/"))
                .hasMessageContaining("link-local")
                .matches(failure -> Cause.of((Problem) failure) == Cause.REFUSED);
        assertThatThrownBy(() -> download("http://127.0.0.1/")).hasMessageContaining("could not be reached");

        assertThat(called).containsExactly("127.0.0.1");
    }

    private void download(String url) {
        client.download(Destinations.parse("url", url), Map.of(), null, PATIENCE)
                .await()
                .atMost(PATIENCE);
    }

    /** Fails every request, and answers any other call with another mock. */
    private Object mock(Class<?> type) {
        return Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> switch (method.getName()) {
                    case "request" -> {
                        called.add(((RequestOptions) arguments[0]).getServer().hostAddress());
                        yield Future.failedFuture(new ConnectException());
                    }
                    default -> mock(method.getReturnType());
                });
    }
}
