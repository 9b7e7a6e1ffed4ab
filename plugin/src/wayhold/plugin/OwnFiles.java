package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * The server's own player files, which the game serves whenever the plugin is disabled, and puts into its backups.
 *
 * <p>Each is kept as fresh as the player's last save on this server, with a note of which revision it is. A file that
 * no longer matches its note was written without the plugin. Calls about one player belong in that player's lane.
 */
final class OwnFiles {
    private static final Pattern FILE =
        Pattern.compile("(\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12})\\.json(\\.bak)?");
    /** The format's version, the revision, the file's time in milliseconds, and its CRC-32C. */
    private static final Pattern NOTE = Pattern.compile("1 (?:(\\d{1,18})|-) (-?\\d{1,18}) (\\d{1,10})\\s*");
    /** One byte more than the gateway takes. */
    private static final int MOST_BYTES = (16 << 20) + 1;

    /** {@code basedOn} is the revision that the file is or descends from, and null if that is not known. */
    record Found(boolean changed, long modified, String basedOn) {}

    private record Note(String revision, long modified, long checksum) {}

    private final Path folder, notes;
    private final String probe = UUID.randomUUID().toString();
    private final long startedAt = System.currentTimeMillis();
    /** False until a gateway has said that its storage is somewhere else. Otherwise it is the only writer here. */
    private volatile boolean ours;

    OwnFiles(Path folder, Path dataFolder) {
        this.folder = folder;
        notes = dataFolder.resolve("revisions");
    }

    /**
     * Leaves a random word in the folder. A gateway that finds it has this very folder as its storage, under whatever
     * path. Comparing paths would go wrong in containers.
     */
    String placeProbe() throws IOException {
        Files.writeString(Files.createDirectories(folder).resolve(".wayhold-probe"), probe);
        return probe;
    }

    void probed(boolean found) throws IOException {
        ours = !found;
        Files.deleteIfExists(folder.resolve(".wayhold-probe"));
    }

    boolean areOurs() {
        return ours;
    }

    List<UUID> players() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> FILE.matcher(file.getFileName().toString())).filter(Matcher::matches)
                .map(name -> UUID.fromString(name.group(1))).distinct().toList();
        }
    }

    /** The gateway adds components of its own to a save. This part of a query asks for the text that it stored. */
    String echo() {
        return ours ? "&echo=true" : "";
    }

    /** Makes the file a state that storage has confirmed. That stands whatever happens here, so a failure is logged. */
    void write(UUID player, String sent, Gateway.Answer stored) {
        if (!ours) {
            return;
        }
        byte[] state = (stored.text().isEmpty() ? Snapshot.documentIn(sent) : stored.text()).getBytes(UTF_8);
        try {
            Path file = file(player, "");
            Path draft = Files.write(file(player, ".tmp"), state);
            // The game falls back on the .bak, so that must not be left to grow old either.
            if (Files.exists(file)) {
                Files.move(file, file(player, ".bak"), ATOMIC_MOVE);
            }
            Files.move(draft, file, ATOMIC_MOVE);
            // After a crash just here, the gateway recognises the file as a revision that it has.
            note(player, stored.header("Revision"), modified(player), state);
        } catch (IOException failure) {
            StoragePlugin.LOG.warning(player + " is saved, but this server's own file of them is behind: " + failure);
        }
    }

    /** Reads the file only if its time is not the noted one. */
    Found find(UUID player) throws IOException {
        Note note = noteOf(player);
        long modified = modified(player);
        if (modified == 0 || modified == note.modified) {
            return new Found(false, note.modified, note.revision);
        }
        byte[] bytes = read(player);
        if (bytes.length == 0 || checksumOf(bytes) == note.checksum) {
            // The file was copied or touched, or a power cut has emptied it.
            note(player, note.revision, modified, bytes);
            return new Found(false, modified, note.revision);
        }
        // Playing on without the plugin can only have happened between the note and this start. A file from before or
        // after that was put here by somebody, most likely from a backup.
        boolean wasPlayed = note.modified < modified && modified <= startedAt;
        return new Found(true, modified, wasPlayed ? note.revision : null);
    }

    /** Empty if there is no file. */
    byte[] read(UUID player) throws IOException {
        try (InputStream file = Files.newInputStream(file(player, ""))) {
            return file.readNBytes(MOST_BYTES);
        } catch (NoSuchFileException none) {
            return Gateway.NOTHING;
        }
    }

    void note(UUID player, String revision, long modified, byte[] bytes) throws IOException {
        String line = "1 " + (revision == null ? "-" : revision) + " " + modified + " " + checksumOf(bytes) + "\n";
        Files.writeString(Files.createDirectories(notes).resolve(player.toString()), line);
    }

    /** Having no file is noted too: somebody who starts afresh without the plugin goes on from that revision. */
    void delete(UUID player, String revision) throws IOException {
        for (String ending : List.of(".bak", ".tmp", "")) {
            Files.deleteIfExists(file(player, ending));
        }
        note(player, revision, 0, Gateway.NOTHING);
    }

    private Note noteOf(UUID player) throws IOException {
        try {
            Matcher note = NOTE.matcher(new String(Files.readAllBytes(notes.resolve(player.toString())), UTF_8));
            if (note.matches()) {
                return new Note(note.group(1), Long.parseLong(note.group(2)), Long.parseLong(note.group(3)));
            }
        } catch (NoSuchFileException none) {
            // Without a note, as with a damaged one, the file is compared with history and never becomes current.
        }
        return new Note(null, 0, -1);
    }

    /** 0 if there is no file. */
    private long modified(UUID player) throws IOException {
        try {
            return Math.max(1, Files.getLastModifiedTime(file(player, "")).toMillis());
        } catch (NoSuchFileException none) {
            return 0;
        }
    }

    private Path file(UUID player, String ending) {
        return folder.resolve(player + ".json" + ending);
    }

    private static long checksumOf(byte[] bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return checksum.getValue();
    }
}
