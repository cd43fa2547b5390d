package dev.holdfast.peer.tls;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.cert.Certificate;
import java.time.Instant;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v1CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The self-signed certificate that carries the cluster's key through a handshake. Everything in it but the key is constant. It is
 * valid from 1970 with no end, so that no node's clock matters. Bouncy Castle is used only to encode the certificate, which the JDK
 * cannot do.
 */
final class ClusterCertificate {
    private static final Instant NO_END = Instant.parse("9999-12-31T23:59:59Z");

    private ClusterCertificate() {}

    static Certificate of(KeyPair keys) throws GeneralSecurityException {
        X500Principal name = new X500Principal("CN=Holdfast");
        JcaX509v1CertificateBuilder builder = new JcaX509v1CertificateBuilder(
                name, BigInteger.ONE, Date.from(Instant.EPOCH), Date.from(NO_END), name, keys.getPublic());
        try {
            var signer = new JcaContentSignerBuilder("Ed25519").build(keys.getPrivate());
            return new JcaX509CertificateConverter().getCertificate(builder.build(signer));
        } catch (OperatorCreationException e) {
            throw new GeneralSecurityException(e);
        }
    }
}
