package wayhold.plugin;

import java.io.IOException;

/** What a player is told when they are sent away, or their command is lost. */
final class Reasons {
    static final String UNREACHABLE = "This server cannot reach its player storage. Try again in a moment.";
    static final String NOT_RESERVED = "Your data is not reserved for this connection. Connect again.";
    static final String RESTARTING = "This server's player storage is being restarted. Connect again in a moment.";
    static final String UNREADABLE =
        "Your saved data cannot be read, and has been left as it is. Please tell the staff.";
    static final String UNAVAILABLE = "Wayhold is unavailable. Try again in a moment.";
    static final String UNANSWERED =
        "Wayhold has not answered. The command may still be carried out, so check before you repeat it.";

    private Reasons() {}

    static String ofFailedLoad(Exception failure) {
        if (failure instanceof Gateway.Refusal refusal) {
            if (refusal.answer.header("Tell") != null) {
                return refusal.answer.header("Tell");
            }
            String owner = refusal.answer.header("Owner");
            if (owner != null) {
                return "You are still online on " + owner + ". Leave that server, and then connect again.";
            }
            return refusal.answer.header("Damaged") == null ? UNREACHABLE : UNREADABLE;
        }
        // Anything but a failure to get the text is the game's failure to decode it.
        return failure instanceof IOException ? UNREACHABLE : UNREADABLE;
    }
}
