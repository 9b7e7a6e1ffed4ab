package wayhold.plugin;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Shows the gateway whatever this server has on disk that storage may lack, and deletes what storage has removed. */
record FileCheck(Gateway gateway, Lease lease, OwnFiles files, Unsaved unsaved) {
    private static final int PLAYERS_PER_REQUEST = 10_000;
    /** Enough to share commits, and few enough that other plugins' loads do not queue up behind a sweep. */
    private static final int FILES_AT_ONCE = 16;

    /** What storage has of a player. Their files from before {@code voidBefore} are to be deleted. */
    private record Known(long newestRevision, long voidBefore) {}

    /**
     * Comes before every load, in the player's lane, so that no save can replace a file that storage has not seen. Even
     * a file that is as it was noted is shown, since the storage may be another one by now, or an older copy of itself.
     */
    void beforeLoad(UUID player) throws IOException {
        if (files.areOurs()) {
            offer(player, files.find(player), false);
        }
        unsaved.send(player);
    }

    /** Goes through all files, and tells whether any needed more than a look. */
    boolean sweep(Lanes lanes) throws IOException {
        for (UUID player : unsaved.players()) {
            awaitAll(List.of(lanes.write(player, lanes.offline, () -> beforeLoad(player))));
        }
        AtomicInteger offered = new AtomicInteger();
        List<UUID> players = files.areOurs() ? files.players() : List.of();
        for (List<UUID> many : partsOf(players, PLAYERS_PER_REQUEST)) {
            Map<UUID, Known> known = ask(many);
            for (List<UUID> few : partsOf(many, FILES_AT_ONCE)) {
                awaitAll(few.stream().map(player -> lanes.run(player, lanes.offline, () ->
                    offered.addAndGet(compare(player, known.get(player)) ? 1 : 0))).toList());
            }
        }
        if (offered.get() > 0) {
            StoragePlugin.LOG.info("Storage has seen all of this server's own files; " + offered + " were sent to it");
        }
        return offered.get() > 0;
    }

    private Map<UUID, Known> ask(List<UUID> players) throws IOException {
        Map<UUID, Known> known = new HashMap<>();
        gateway.send("POST", "/own-files", "", Players.lines(players), Gateway.TIMEOUT).text().lines().forEach(line -> {
            String[] words = line.split(" ");
            known.put(UUID.fromString(words[0]), new Known(Long.parseLong(words[1]), Long.parseLong(words[2])));
        });
        return known;
    }

    /** {@code known} is null if storage has never had the player. Tells whether the gateway was asked. */
    private boolean compare(UUID player, Known known) throws IOException {
        OwnFiles.Found file = files.find(player);
        boolean isVoid = known != null && file.modified() < known.voidBefore;
        boolean isAhead = known == null
            || (file.basedOn() != null && Long.parseLong(file.basedOn()) > known.newestRevision);
        return (file.changed() || isVoid || isAhead) && offer(player, file, isVoid);
    }

    /** The gateway decides what becomes of the file. Tells whether it was asked. */
    private boolean offer(UUID player, OwnFiles.Found file, boolean isVoid) throws IOException {
        // An unchanged file without a revision is one that the gateway has already found to be damaged.
        byte[] body = file.changed() || file.basedOn() != null ? files.read(player) : Gateway.NOTHING;
        if (body.length == 0 && !isVoid) {
            return false;
        }
        String query = "&modified=" + file.modified() + "&changed=" + file.changed();
        if (file.basedOn() != null) {
            query += "&based_on=" + file.basedOn();
        }
        Gateway.Answer answer;
        try {
            String path = "/players/" + player + "/own-file";
            answer = gateway.persist(path, query, body, Gateway.TIMEOUT, lease.patience());
        } catch (Gateway.Refusal refusal) {
            if (!refusal.settled || (refusal.status != Gateway.INVALID && refusal.status != Gateway.TOO_LARGE)) {
                throw refusal;
            }
            StoragePlugin.LOG.warning("The own file of " + player + " is passed over: " + refusal.getMessage());
            files.note(player, null, file.modified(), body);
            return true;
        }
        if (!answer.text().isEmpty()) {
            StoragePlugin.LOG.warning(answer.text());
        }
        String revision = answer.header("Revision");
        if (answer.header("Delete") != null) {
            files.delete(player, revision);
        } else if (revision != null) {
            files.note(player, revision, file.modified(), body);
        }
        return true;
    }

    /** One file that cannot be read is logged, and does not keep the others from being checked. */
    private void awaitAll(List<? extends CompletableFuture<?>> checks) throws IOException {
        CompletableFuture.allOf(checks.toArray(CompletableFuture<?>[]::new)).exceptionally(logged -> null).join();
        if (!lease.takesLogins()) {
            throw new IOException("the gateway cannot be reached");
        }
    }

    private static List<List<UUID>> partsOf(List<UUID> all, int size) {
        List<List<UUID>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += size) {
            parts.add(all.subList(from, Math.min(all.size(), from + size)));
        }
        return parts;
    }
}
