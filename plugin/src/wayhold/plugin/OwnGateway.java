package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.regex.Pattern;

/**
 * The gateway that the plugin runs when its settings name none: a child process, on the server's own folder.
 *
 * <p>The child lives for as long as its standard input is open. So it ends with the server even after a kill, and a
 * Ctrl-C that reaches both does not end it before the last saves.
 */
final class OwnGateway implements Gateway.Location {
    /** After a crash it first brings the players' files up to date. */
    private static final long LONGEST_START_SECONDS = 120;
    private static final long LONGEST_STOP_SECONDS = 30;
    /** One that keeps dying is started at most this often. */
    private static final long RESTART_PAUSE = SECONDS.toNanos(1);
    private static final Pattern WARNING = Pattern.compile("^(warning:|error:|\\S+ +(WARN|ERROR) )");

    private final List<String> command = new ArrayList<>();
    private final Path linkFile;
    private Process process;
    private Address address;
    private long startedAt = System.nanoTime() - RESTART_PAUSE;

    OwnGateway(Path folder, String console) throws IOException {
        Path program = Jar.unpackProgram(folder);
        command.addAll(List.of(program.toString(), "gateway", "--for-plugin", "--dir", Game.universe().toString()));
        if (console != null) {
            command.add("--http=" + console);
        }
        linkFile = folder.resolve("console-link.txt");
    }

    /** Starts the gateway if it is not running. Every request asks, and the heartbeat is one. */
    @Override
    public synchronized Address address() throws IOException {
        if (process != null && !process.isAlive()) {
            StoragePlugin.LOG.warning("The gateway has ended with code " + process.exitValue() + ", and is restarted");
            process = null;
        }
        if (process == null) {
            if (System.nanoTime() - startedAt < RESTART_PAUSE) {
                throw new IOException("the gateway is about to be restarted");
            }
            startedAt = System.nanoTime();
            start();
        }
        return address;
    }

    synchronized void stop() {
        if (process != null) {
            try {
                process.getOutputStream().close();
                process.waitFor(LONGEST_STOP_SECONDS, SECONDS);
            } catch (IOException | InterruptedException failure) {
                StoragePlugin.LOG.warning("The gateway is killed, since it cannot be waited for: " + failure);
            }
            process.destroyForcibly();
            process = null;
            // A plugin that stops after this one may still save somebody.
            startedAt = System.nanoTime() - RESTART_PAUSE;
        }
    }

    /** Its standard output is one line with its address, and then one with the console's link, which may be empty. */
    private void start() throws IOException {
        Process child = new ProcessBuilder(command).start();
        CompletableFuture<String> lastWords = new CompletableFuture<>();
        Lanes.daemon(() -> lastWords.complete(passOnLog(child))).start();
        CompletableFuture<Void> deadline = new CompletableFuture<Void>().orTimeout(LONGEST_START_SECONDS, SECONDS);
        deadline.exceptionally(late -> {
            child.destroyForcibly();
            return null;
        });
        BufferedReader output = child.inputReader(UTF_8);
        String line = output.readLine();
        String link = output.readLine();
        deadline.complete(null);
        if (link == null) {
            throw new IOException("the gateway ended as it started: " + lastWords.join());
        }
        address = Address.parse(line);
        process = child;
        if (link.isEmpty()) {
            Files.deleteIfExists(linkFile);
        } else {
            // The link logs in as the operator, and people post their server's log when they ask for help.
            String console = link.substring(0, link.lastIndexOf("login?"));
            StoragePlugin.LOG.info("The console is at " + console + ". The link that logs in is in " + linkFile);
            Settings.writeSecret(linkFile, link + "\n");
        }
    }

    /** Copies the child's log into the server's until it ends, and gives its last error. */
    private static String passOnLog(Process child) {
        String last = "it gave no cause";
        try (BufferedReader log = child.errorReader(UTF_8)) {
            for (String line; (line = log.readLine()) != null; ) {
                StoragePlugin.LOG.log(WARNING.matcher(line).find() ? Level.WARNING : Level.INFO, "Gateway: " + line);
                last = line.startsWith("error: ") ? line : last;
            }
        } catch (IOException closed) {
            // Killing the child closes its streams.
        }
        return last;
    }
}
