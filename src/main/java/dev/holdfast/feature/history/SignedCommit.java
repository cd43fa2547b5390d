package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.util.Optional;
import org.eclipse.jgit.util.RawParseUtils;

/** A signed commit, split into what {@code git verify-commit} hands to GnuPG or ssh-keygen. JGit cannot give the payload on its own. */
@SuppressWarnings("ArrayRecordComponent")
record SignedCommit(byte[] signature, byte[] payload) {
    private static final byte[] HEADER = "gpgsig ".getBytes(US_ASCII);

    /** Also matches the signature for another hash function, {@code gpgsig-sha256}, which is no part of the payload either. */
    private static final byte[] ANY_HEADER = "gpgsig".getBytes(US_ASCII);

    /** Empty if the commit is not signed. */
    static Optional<SignedCommit> split(byte[] commit) {
        ByteArrayOutputStream signature = new ByteArrayOutputStream();
        ByteArrayOutputStream payload = new ByteArrayOutputStream();
        boolean inSignature = false;
        boolean inPayload = true;
        int start = 0;
        while (start < commit.length && commit[start] != '\n') {
            int end = RawParseUtils.nextLF(commit, start);
            boolean continued = commit[start] == ' ';
            if (!continued) {
                inSignature = RawParseUtils.match(commit, start, HEADER) >= 0;
                inPayload = RawParseUtils.match(commit, start, ANY_HEADER) < 0;
            }
            if (inSignature) {
                int value = start + (continued ? 1 : HEADER.length);
                signature.write(commit, value, end - value);
            } else if (inPayload) {
                payload.write(commit, start, end - start);
            }
            start = end;
        }
        if (signature.size() == 0) {
            return Optional.empty();
        }
        payload.write(commit, start, commit.length - start);
        return Optional.of(new SignedCommit(signature.toByteArray(), payload.toByteArray()));
    }
}
