package dev.holdfast.platform.outbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The addresses are literals, which are only parsed. Nothing is resolved or called. */
class DestinationsTest {
    /** A name server may give these, which the JDK then takes for IPv6 addresses. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "00000000000000000000ffff",
                "0000000000000000ffff0000",
                "000000000000000000000000",
                "0064ff9b0000000000000000"
            })
    void anIpv4AddressInsideAnIpv6OneIsJudgedAsItself(String prefix) throws UnknownHostException {
        assertThat(Destinations.allows(List.of(ipv6(prefix + "a9fe0001")))).isFalse();
        assertThat(Destinations.allows(List.of(ipv6(prefix + "c0000201")))).isTrue();
    }

    private static InetAddress ipv6(String hex) throws UnknownHostException {
        return Inet6Address.getByAddress(null, HexFormat.of().parseHex(hex), 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"169.254.0.1", "169.254.255.254", "fe80::1", "::ffff:169.254.0.1"})
    void aHostWithALinkLocalAddressIsRefused(String literal) throws UnknownHostException {
        assertThat(Destinations.allows(List.of(InetAddress.getLoopbackAddress(), InetAddress.getByName(literal))))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1", "10.0.0.1", "192.0.2.1", "2001:db8::1"})
    void otherAddressesAreAllowed(String literal) throws UnknownHostException {
        assertThat(Destinations.allows(List.of(InetAddress.getByName(literal)))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://push_check:8080", "HTTPS://u:p@example.invalid/ü?a=b", "http://[::1]:80/"})
    void httpAndHttpsUrlsAreTaken(String text) {
        assertThat(Destinations.parse("url", text).getProtocol()).startsWith("http");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "secret",
                "ftp://secret/",
                "file:///secret",
                "http:///secret",
                "http:secret",
                "http://h:99999/secret",
                "http://h:0/secret",
                "http://h:x/secret",
                "http://h/a secret",
                "http://h/secret\r\nX: y",
                "http://h/%secret"
            })
    void anythingElseIsRefusedWithoutBeingQuoted(String text) {
        assertThatThrownBy(() -> Destinations.parse("url", text))
                .matches(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .hasMessageNotContaining("secret");
    }
}
