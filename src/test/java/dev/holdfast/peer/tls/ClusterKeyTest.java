package dev.holdfast.peer.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.platform.config.Secret;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ClusterKeyTest {
    private static final UUID SALT = UUID.fromString("00000000-0000-4000-8000-000000000001");

    /** The number is from Python's hashlib and OpenSSL. If it changes, nodes of two versions no longer accept each other. */
    @Test
    void theKeyFollowsFromTheSecretAndTheSaltAlone() {
        assertThat(fingerprint("secret", SALT)).isEqualTo(0x8ead);
        assertThat(fingerprint("secreT", SALT)).isNotEqualTo(0x8ead);
        assertThat(fingerprint("secret", new UUID(0, 0))).isNotEqualTo(0x8ead);
    }

    @Test
    void theCertificateIsSignedByItsKeyAndValidByAnyClock() throws GeneralSecurityException {
        KeyPair keys = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();

        X509Certificate certificate = (X509Certificate) ClusterCertificate.of(keys);

        certificate.verify(keys.getPublic());
        assertThat(certificate.getPublicKey()).isEqualTo(keys.getPublic());
        assertThat(certificate.getNotBefore()).isEqualTo(Instant.EPOCH);
        assertThat(certificate.getNotAfter()).isEqualTo(Instant.parse("9999-12-31T23:59:59Z"));
    }

    private static int fingerprint(String secret, UUID salt) {
        return ClusterKey.derive(new Secret(secret), salt).fingerprint();
    }
}
