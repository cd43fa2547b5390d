package dev.holdfast.nodes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/**
 * The self-signed certificate that carries the cluster's key through a handshake, as in RFC 5280, section 4.1. All but the key is
 * constant, and it is valid from 1970 with no end, so that no clock matters. The JDK cannot write a certificate, and Bouncy Castle
 * would add ten megabytes for this one.
 */
final class ClusterCertificate {
    private static final int INTEGER = 0x02;
    private static final int BIT_STRING = 0x03;
    private static final int OBJECT_IDENTIFIER = 0x06;
    private static final int UTC_TIME = 0x17;
    private static final int GENERALIZED_TIME = 0x18;
    private static final int SEQUENCE = 0x30;
    private static final int LENGTH_IN_NEXT_BYTE = 0x81;

    /** 1.3.101.112. */
    private static final byte[] ED25519 = {43, 101, 112};

    private ClusterCertificate() {}

    static Certificate of(KeyPair keys) throws GeneralSecurityException {
        byte[] serialNumber = der(INTEGER, new byte[] {1});
        byte[] algorithm = der(SEQUENCE, der(OBJECT_IDENTIFIER, ED25519));
        byte[] name = new X500Principal("CN=Holdfast").getEncoded();
        byte[] validity = der(
                SEQUENCE,
                der(UTC_TIME, "700101000000Z".getBytes(US_ASCII)),
                der(GENERALIZED_TIME, "99991231235959Z".getBytes(US_ASCII)));
        byte[] content = der(
                SEQUENCE,
                serialNumber,
                algorithm,
                name,
                validity,
                name,
                keys.getPublic().getEncoded());

        Signature signer = Signature.getInstance("Ed25519");
        signer.initSign(keys.getPrivate());
        signer.update(content);
        byte[] noUnusedBits = {0};
        byte[] signed = der(SEQUENCE, content, algorithm, der(BIT_STRING, noUnusedBits, signer.sign()));
        return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(signed));
    }

    /** The whole certificate is shorter than 256 bytes, so every length fits in one byte. */
    private static byte[] der(int tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream value = new ByteArrayOutputStream();
        value.write(tag);
        if (length > Byte.MAX_VALUE) {
            value.write(LENGTH_IN_NEXT_BYTE);
        }
        value.write(length);
        Stream.of(parts).forEach(value::writeBytes);
        return value.toByteArray();
    }
}
