package wayhold.plugin;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HexFormat;
import java.util.concurrent.TimeoutException;

/** Asks a client to go to another server. Its disconnect is the only sign that it does. */
final class Referrals {
    private static final long FOLLOW_SECONDS = 10;

    private Referrals() {}

    static String perform(Action action) throws Exception {
        String receipt = action.words.next(), host = action.words.next();
        int port = Integer.parseInt(action.words.next());
        byte[] ticket = HexFormat.of().parseHex(action.words.next());
        Visit visit = action.visit;
        action.whenReady(live -> {
            if (!visit.referral.compareAndSet(null, receipt)) {
                throw new IllegalStateException("the player is being sent elsewhere");
            }
            try {
                live.connection().referToServer(host, port, ticket);
            } catch (RuntimeException | LinkageError failure) {
                visit.referral.set(null);
                throw failure;
            }
            return live;
        });
        try {
            visit.left.get(FOLLOW_SECONDS, SECONDS);
        } catch (TimeoutException late) {
            if (visit.isPlaying() && visit.referral.compareAndSet(receipt, null)) {
                throw new IllegalStateException("the client did not leave");
            }
            visit.left.get();
        }
        // If the receipt is still here, the player had been let go before it was.
        return visit.referral.get() == null ? "done" : "gone";
    }
}
