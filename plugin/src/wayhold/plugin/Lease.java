package wayhold.plugin;

import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** This server's claim on its players, which lasts while the gateway hears from it. */
final class Lease {
    /** One identity of this server, with the times that the gateway has set for it. */
    static final class Run {
        final String id;
        final Duration renewEvery, trustFor, joinWait;
        private volatile long renewed;
        private volatile boolean dead;

        private Run(Gateway.Answer answer, long asked) {
            id = answer.header("Run");
            renewEvery = Duration.ofMillis(Long.parseLong(answer.header("Renew-Ms")));
            trustFor = Duration.ofMillis(Long.parseLong(answer.header("Trust-Ms")));
            joinWait = Duration.ofMillis(Long.parseLong(answer.header("Join-Ms")));
            renewed = asked;
        }

        /** Whether no other server can have taken its players. It counts from when the last heartbeat was sent. */
        boolean holds() {
            return !dead && System.nanoTime() - renewed < trustFor.toNanos();
        }
    }

    private final Gateway gateway;
    private final OwnFiles files;
    private final Settings settings;
    private volatile Run run;
    private volatile boolean failing, closed;
    private String cause;

    Lease(Gateway gateway, OwnFiles files, Settings settings) {
        this.gateway = gateway;
        this.settings = settings;
        this.files = files;
    }

    /** Fails if the gateway turns this server away. One that is merely not there yet is waited for. */
    void open() throws IOException {
        try {
            begin();
        } catch (IOException failure) {
            if (failure instanceof Gateway.Untrusted || (failure instanceof Gateway.Refusal it && it.status < 500)) {
                throw failure;
            }
            failed(failure);
        }
    }

    /** The run under which players can be taken now. */
    Run run() throws IOException {
        Run current = run;
        if (current == null || !current.holds()) {
            throw new Gateway.Unsent("the gateway cannot be reached");
        }
        return current;
    }

    BooleanSupplier patience() throws IOException {
        return patience(Gateway.TIMEOUT);
    }

    /** Whether a read is worth repeating: it sits out a restart of the gateway, but not an outage. */
    BooleanSupplier patience(Duration limit) throws IOException {
        if (closed) {
            return () -> false;
        }
        Run current = run();
        long started = System.nanoTime();
        return () -> current.holds() && System.nanoTime() - started < limit.toNanos();
    }

    boolean takesLogins() {
        Run current = run;
        return !failing && current != null && current.holds();
    }

    /** The heartbeat names the players that this server knows of. Its answer names any other session that it has. */
    synchronized void renewIfDue(Supplier<byte[]> known, BiConsumer<UUID, Players.Session> releaseStray) {
        long now = System.nanoTime();
        try {
            if (closed) {
                return;
            } else if (run == null || run.dead) {
                begin();
            } else if (failing || now - run.renewed >= run.renewEvery.toNanos()) {
                // A connection that hangs must not use up the lease: another may work.
                Duration timeout = run.trustFor.dividedBy(3);
                String strays = gateway.send("PUT", "/runs/" + run.id, "", known.get(), timeout).text();
                run.renewed = now;
                strays.lines().map(line -> line.split(" ")).forEach(stray ->
                    releaseStray.accept(UUID.fromString(stray[0]), new Players.Session(run, stray[1])));
            }
            if (failing) {
                StoragePlugin.LOG.info("The gateway answers again");
            }
            failing = false;
        } catch (IOException failure) {
            if (run != null && failure instanceof Gateway.Refusal refusal && refusal.status == Gateway.GONE) {
                run.dead = true;
            }
            failed(failure);
        }
    }

    synchronized void close() {
        closed = true;
        try {
            gateway.send("DELETE", "/runs/" + run().id, "", Gateway.NOTHING, Duration.ofSeconds(3));
        } catch (IOException failure) {
            StoragePlugin.LOG.info("This server's lease is left to run out: " + failure.getMessage());
        }
        run = null;
    }

    private void begin() throws IOException {
        long asked = System.nanoTime();
        String query = "&probe=" + files.placeProbe();
        Gateway.Answer answer = gateway.send("POST", "/runs", query, Gateway.NOTHING, Gateway.TIMEOUT);
        files.probed(answer.header("Probe-Found") != null);
        settings.remember(files.areOurs());
        run = new Run(answer, asked);
    }

    private void failed(IOException failure) {
        if (!failing || !String.valueOf(failure.getMessage()).equals(cause)) {
            cause = String.valueOf(failure.getMessage());
            StoragePlugin.LOG.warning("Logins are refused, and saves are kept for later: " + cause);
        }
        failing = true;
        gateway.location.lookAgain();
    }
}
