package wayhold.plugin;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;

/** A save of a live player, with the receipts of the actions whose effects it is the first to hold. */
record Snapshot(Visit visit, String text, List<String> receipts) {
    static String line(String receipt) {
        return "! " + Reports.line(receipt) + "\n";
    }

    static String documentIn(String body) {
        return body.replaceFirst("^(?:! .*\n)*+", "");
    }

    /** An earlier save may have been confirmed since this one was taken, so its receipts are left out. */
    String body() {
        return receipts.stream().filter(visit.receipts::contains).map(Snapshot::line).collect(Collectors.joining())
            + text;
    }

    void store(Players players) throws IOException {
        if (visit.released) {
            // A late save counts only if nothing has changed the player since. With the effect of an action that the
            // gateway may now perform again, it must not count at all, and goes into history.
            boolean hasUnconfirmed = receipts.stream().anyMatch(visit.receipts::contains);
            visit.revision = players.edit(visit.player, hasUnconfirmed ? "0" : visit.revision, true, text);
        } else {
            visit.revision = players.save(visit.player, visit.session, null, body());
            visit.receipts.removeAll(receipts);
        }
    }
}
