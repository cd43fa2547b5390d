package dev.holdfast.app.move;

/** A reason not to move the database. The message gives the cause and the remedy, and holds no secret. */
public final class MoveRefusal extends RuntimeException {
    public MoveRefusal(String message) {
        super(message);
    }
}
