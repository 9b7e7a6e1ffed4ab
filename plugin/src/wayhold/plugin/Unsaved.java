package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Copies of the last saves that a stopping server could not store. If it is killed, its next start sends them. */
final class Unsaved {
    /** The player, the format's version, and the run and the session that the save belongs to. */
    private static final Pattern NAME = Pattern.compile("([-\\p{XDigit}]{36})\\.2\\.(\\w+)\\.(\\w+)\\.json");
    /** Above the number of any save that the session has made. */
    private static final long LAST_SEQUENCE = Long.MAX_VALUE;

    final Path folder;
    private final Gateway gateway;
    private final Lease lease;
    private final OwnFiles files;
    private final Map<UUID, Matcher> leftOver = new ConcurrentHashMap<>();

    Unsaved(Path folder, Gateway gateway, Lease lease, OwnFiles files) throws IOException {
        this.folder = folder;
        this.gateway = gateway;
        this.lease = lease;
        this.files = files;
        if (Files.isDirectory(folder)) {
            try (Stream<Path> copies = Files.list(folder)) {
                copies.map(copy -> NAME.matcher(copy.getFileName().toString())).filter(Matcher::matches)
                    .forEach(name -> leftOver.put(UUID.fromString(name.group(1)), name));
            }
        }
    }

    /** The result deletes the copies again. */
    Runnable write(Map<UUID, Snapshot> states) {
        List<Path> written = new ArrayList<>();
        states.forEach((player, state) -> {
            try {
                Path draft = Files.createDirectories(folder).resolve("draft");
                Files.deleteIfExists(draft);
                Files.write(draft, state.body().getBytes(UTF_8), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
                Players.Session session = state.visit().session;
                String name = player + ".2." + session.run.id + "." + session.fence + ".json";
                written.add(Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE));
            } catch (IOException failure) {
                StoragePlugin.LOG.severe("The last save of " + player + " is only in memory: " + failure);
            }
        });
        written.add(folder);
        return () -> written.forEach(path -> path.toFile().delete());
    }

    /** Those of whom an earlier run has left a copy. */
    Set<UUID> players() {
        return Set.copyOf(leftOver.keySet());
    }

    /** Makes that run's last save for it, in the player's lane. It counts unless somebody has had the player since. */
    void send(UUID player) throws IOException {
        Matcher name = leftOver.get(player);
        if (name == null) {
            return;
        }
        Path copy = folder.resolve(name.group());
        byte[] state = Files.readAllBytes(copy);
        String path = "/players/" + player;
        String session = "&run=" + name.group(2) + "&session=" + name.group(3);
        try {
            String query = session + "&sequence=" + LAST_SEQUENCE + files.echo();
            Gateway.Answer saved = gateway.persist(path + "/save", query, state, Gateway.TIMEOUT, lease.patience());
            files.write(player, new String(state, UTF_8), saved);
            gateway.persist(path + "/leave", session, Gateway.NOTHING, Gateway.TIMEOUT, lease.patience());
            StoragePlugin.LOG.info("The last save of " + player + " from before the restart is stored");
            Files.delete(copy);
        } catch (Gateway.Refusal refusal) {
            if (!refusal.settled) {
                throw refusal;
            }
            StoragePlugin.LOG.warning("The last save from before the restart is refused: " + refusal.getMessage());
            if (refusal.status == Gateway.GONE) {
                // It is in history.
                Files.delete(copy);
            }
        }
        leftOver.remove(player);
    }
}
