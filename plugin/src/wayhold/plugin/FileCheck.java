package wayhold.plugin;

import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionException;

/** Compares the server's own files with storage: who has played without the plugin, and who has been removed. */
final class FileCheck {
    private static final int PLAYERS_PER_REQUEST = 10_000;

    private final Gateway gateway;
    private final Lease lease;
    private final OwnFiles files;

    FileCheck(Gateway gateway, Lease lease, OwnFiles files) {
        this.gateway = gateway;
        this.lease = lease;
        this.files = files;
    }

    /** Comes before every load, in the player's lane, so that no save can replace a file that storage has not seen. */
    void beforeLoad(UUID player) throws IOException {
        if (files.areOurs()) {
            OwnFiles.Found file = files.find(player);
            if (file.bytes() != null) {
                offer(player, file);
            }
        }
    }

    /** Goes through all files. Those of players whom storage has never had are left for their first load. */
    void sweep(Lanes lanes) throws IOException {
        List<UUID> players = files.areOurs() ? files.players() : List.of();
        for (int from = 0; from < players.size(); from += PLAYERS_PER_REQUEST) {
            byte[] some = Players.lines(players.subList(from, Math.min(players.size(), from + PLAYERS_PER_REQUEST)));
            for (String line : gateway.send("POST", "/own-files", "", some, Gateway.TIMEOUT).text().lines().toList()) {
                UUID player = UUID.fromString(line.split(" ")[0]);
                long voidBefore = Long.parseLong(line.split(" ")[1]);
                try {
                    lanes.run(player, lanes.offline, () -> {
                        OwnFiles.Found file = files.find(player);
                        if (file.bytes() != null || file.modified() < voidBefore) {
                            offer(player, file);
                        }
                        return null;
                    }).join();
                } catch (CompletionException logged) {
                    // One file that cannot be read does not keep the others from being checked.
                }
                if (!lease.takesLogins()) {
                    throw new IOException("the gateway cannot be reached");
                }
            }
        }
    }

    /** The gateway decides what becomes of the file. */
    private void offer(UUID player, OwnFiles.Found file) throws IOException {
        String query = "&modified=" + file.modified();
        if (!file.basedOn().equals(OwnFiles.UNKNOWN)) {
            query += "&based_on=" + file.basedOn();
        }
        byte[] body = file.bytes() == null ? Gateway.NOTHING : file.bytes();
        Gateway.Answer answer;
        try {
            String path = "/players/" + player + "/own-file";
            answer = gateway.persist(path, query, body, Gateway.TIMEOUT, lease.patience());
        } catch (Gateway.Refusal refusal) {
            if (!refusal.settled || (refusal.status != Gateway.INVALID && refusal.status != Gateway.TOO_LARGE)) {
                throw refusal;
            }
            StoragePlugin.LOG.warning("The own file of " + player + " is passed over: " + refusal.getMessage());
            files.note(player, file, OwnFiles.UNKNOWN);
            return;
        }
        if (!answer.text().isEmpty()) {
            StoragePlugin.LOG.warning(answer.text());
        }
        String revision = answer.header("Revision");
        if (answer.header("Delete") != null) {
            files.delete(player, revision);
        } else if (revision != null && file.bytes() != null) {
            files.note(player, file, revision);
        }
    }
}
