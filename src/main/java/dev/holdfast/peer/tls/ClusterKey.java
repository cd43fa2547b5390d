package dev.holdfast.peer.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.spec.NamedParameterSpec;
import java.util.UUID;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;

/**
 * The Ed25519 key that every node of a cluster derives from the cluster secret. Both ends of a TLS connection present this key, and
 * trust no other.
 *
 * <p>Anyone who starts a handshake is shown the public key. To check a guessed secret against that key, an attacker also needs the
 * salt, which is random and stays in PostgreSQL. Each guess then costs one run of PBKDF2.
 *
 * <p>Nodes of different versions must arrive at the same key, so the derivation must never change.
 *
 * @param fingerprint 16 bits of the public key, which is enough to notice a mistyped secret
 */
public record ClusterKey(SSLContext context, int fingerprint) {
    private static final String PROTOCOL = "TLSv1.3";
    private static final int ITERATIONS = 50_000;
    private static final int SEED_BITS = 256;

    /** Slow by design, so never call it on an event loop. */
    public static ClusterKey derive(Secret secret, UUID salt) {
        try {
            KeyPair keys = keyPair(seed(secret, salt));
            byte[] publicKey = keys.getPublic().getEncoded();
            return new ClusterKey(
                    contextOf(keys), ByteBuffer.wrap(publicKey).getChar(publicKey.length - Character.BYTES));
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("This Java runtime cannot make the cluster's key", e);
        }
    }

    /** The server demands the client's certificate, so that both ends prove the key. */
    SSLEngine engine(boolean client) {
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(client);
        engine.setNeedClientAuth(!client);
        engine.setEnabledProtocols(new String[] {PROTOCOL});
        return engine;
    }

    private static byte[] seed(Secret secret, UUID salt) throws GeneralSecurityException {
        PBEKeySpec input = new PBEKeySpec(
                secret.reveal().toCharArray(), salt.toString().getBytes(US_ASCII), ITERATIONS, SEED_BITS);
        return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512")
                .generateSecret(input)
                .getEncoded();
    }

    /**
     * Any 32 bytes are an Ed25519 private key, but the JDK computes the public key only for bytes that its own generator has drawn. So
     * the generator gets a source of randomness that gives the seed.
     */
    private static KeyPair keyPair(byte[] seed) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("Ed25519");
        generator.initialize(NamedParameterSpec.ED25519, new SecureRandom() {
            @Override
            public void nextBytes(byte[] privateKey) {
                System.arraycopy(seed, 0, privateKey, 0, privateKey.length);
            }
        });
        return generator.generateKeyPair();
    }

    /** The key store lives only in memory. It also serves as the trust store, where it stands for the certificate of its one key. */
    private static SSLContext contextOf(KeyPair keys) throws GeneralSecurityException, IOException {
        char[] noPassword = {};
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, noPassword);
        store.setKeyEntry("cluster", keys.getPrivate(), noPassword, new Certificate[] {ClusterCertificate.of(keys)});
        KeyManagerFactory own = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        own.init(store, noPassword);
        TrustManagerFactory trusted = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trusted.init(store);
        SSLContext context = SSLContext.getInstance(PROTOCOL);
        context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return context;
    }
}
