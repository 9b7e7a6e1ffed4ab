package wayhold.plugin;

import static java.util.concurrent.TimeUnit.MINUTES;

import com.hypixel.hytale.server.core.universe.PlayerRef;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Works out from the game's events which load is a login, whose save a save is, and when to let a player go. */
final class Visits {
    /** From connecting to the load, a client may download assets. */
    private static final long LONGEST_SETUP = MINUTES.toNanos(15);

    /** A player's connections that have not entered yet, with the setup event of the newest. */
    private record Expected(int connections, long since, Object event) {}

    private final Players players;
    private final Lease lease;
    private final Lanes lanes;
    private final Map<UUID, Expected> expected = new HashMap<>();
    private final Map<UUID, Visit> visits = new HashMap<>();
    /** Also the visits that are over, for as long as an entity of theirs can still be saved. */
    private final IdentityMap<PlayerRef, Visit> byConnection = new IdentityMap<>();
    private boolean stopping;

    Visits(Players players, Lease lease, Lanes lanes) {
        this.players = players;
        this.lease = lease;
        this.lanes = lanes;
    }

    /** A client has connected. False turns it away. */
    synchronized boolean expect(UUID player, Object event) {
        // One that is turned away is counted too, since its connection is about to be reported closed.
        int others = expected.containsKey(player) ? expected.get(player).connections : 0;
        expected.put(player, new Expected(others + 1, System.nanoTime(), event));
        return !stopping && lease.takesLogins();
    }

    /** A connection has closed before entering. It may be a second one of somebody who is playing. */
    synchronized void expectOneLess(UUID player) {
        expected.computeIfPresent(player, (key, old) ->
            old.connections > 1 ? new Expected(old.connections - 1, old.since, old.event) : null);
        Visit visit = visits.get(player);
        if (visit != null && visit.connection == null && !expected.containsKey(player)) {
            end(visit);
        }
    }

    /**
     * The visit that a load belongs to, or null. While a client is connecting, another plugin's load cannot be told
     * from the game's, so the first of them takes the player.
     */
    synchronized CompletableFuture<Visit> loading(UUID player) {
        Visit visit = visits.get(player);
        if (expected.containsKey(player) && !stopping) {
            if (visit != null && visit.connection != null && !(visit.isPlaying() && visit.isListed())) {
                // The game kicks a first connection only if it is listed.
                visit.superseded = true;
                return visit.ended.thenComposeAsync(ended -> loading(player), lanes.threads);
            }
            visit = visits.computeIfAbsent(player, Visit::new);
            visit.loadedAt = System.nanoTime();
            visit.ticket = Game.ticket(expected.get(player).event);
        }
        return CompletableFuture.completedFuture(visit);
    }

    /** Tells the client whose login has failed why. */
    void turnAway(Visit visit, String reason) {
        Expected client;
        synchronized (this) {
            client = visit.connection == null && !visit.isOver() ? expected.get(visit.player) : null;
        }
        if (client != null) {
            Game.turnAway(client.event, reason);
        }
    }

    /** Whether the player may enter with a holder from a load of {@code loadedIn}. */
    synchronized boolean enter(PlayerRef connection, Visit loadedIn) {
        boolean hasClosed = byConnection.get(connection) != null;
        if (hasClosed || loadedIn == null || loadedIn.isOver() || loadedIn.connection != null) {
            refuse(connection);
            return false;
        }
        loadedIn.connection = connection;
        byConnection.put(connection, loadedIn);
        expected.remove(connection.getUuid());
        return true;
    }

    /** The last save comes after this. It can be called twice, and for a second connection that the game rejected. */
    synchronized void disconnecting(PlayerRef connection) {
        Visit visit = byConnection.get(connection);
        if (visit == null) {
            refuse(connection);
        } else {
            visit.disconnect();
        }
    }

    /** A save of a holder that did not come from a load. The game makes a new one for each of its own saves. */
    synchronized CompletableFuture<Void> save(UUID player, PlayerRef connection, String text) {
        Visit present = visits.get(player);
        if (connection == null && present != null) {
            connection = present.connection;
        }
        Visit visit = connection == null ? null : byConnection.get(connection);
        if (visit == null || !visit.player.equals(player)) {
            return saveUnbased(player, connection, text);
        }
        if (!visit.counts(connection)) {
            return CompletableFuture.failedFuture(new IOException("not saved: that entity's connection has ended"));
        }
        Snapshot snapshot = new Snapshot(visit, text, List.copyOf(visit.receipts));
        CompletableFuture<Void> stored = lanes.save(player, lanes.threads, visit.outbox, () -> snapshot.store(players));
        lanes.remember(player, snapshot);
        return stored;
    }

    /** Nothing says what this state is based on. It can create a player, and otherwise goes into their history. */
    private CompletableFuture<Void> saveUnbased(UUID player, PlayerRef connection, String text) {
        if (connection != null && connection.getUuid().equals(player) && Game.worldOf(connection) != null) {
            // The entity came in while the plugin was not listening. Only the save at its removal is worth keeping.
            if (Game.online(player) == connection) {
                lanes.threads.execute(() -> Game.disconnect(connection, Reasons.NOT_RESERVED));
            }
            return CompletableFuture.failedFuture(new IOException("not saved: that connection was never let in"));
        }
        return lanes.save(player, lanes.offline, new Lanes.Outbox(), () -> {
            Players.Loaded stored = players.load(player);
            players.edit(player, stored.text().isEmpty() ? stored.revision() : "0", true, text);
        });
    }

    /** Lets go of those who have left, and disconnects those whom another server may soon take. */
    void watch() {
        List<Runnable> dismissals = new ArrayList<>();
        synchronized (this) {
            long now = System.nanoTime();
            expected.values().removeIf(client -> now - client.since > LONGEST_SETUP);
            if (stopping) {
                for (Expected client : expected.values()) {
                    dismissals.add(() -> Game.turnAway(client.event, Reasons.RESTARTING));
                }
                expected.clear();
            }
            for (Visit visit : all()) {
                String reason = visit.isPlaying() ? reasonToDismiss(visit, now) : null;
                if (reason != null) {
                    // An unloaded plugin does not get the event for this.
                    visit.disconnect();
                    PlayerRef connection = visit.connection;
                    dismissals.add(() -> Game.disconnect(connection, reason));
                } else if (visit.hasLeft(now) || (stopping && visit.connection == null)) {
                    end(visit);
                }
            }
        }
        dismissals.forEach(Runnable::run);
    }

    private String reasonToDismiss(Visit visit, long now) {
        if (stopping) {
            return Reasons.RESTARTING;
        }
        if (visit.isForgotten(now) || visit.session.lost) {
            return Reasons.NOT_RESERVED;
        }
        return visit.session.run.holds() ? null : Reasons.UNREACHABLE;
    }

    synchronized Visit of(UUID player) {
        return visits.get(player);
    }

    synchronized List<Visit> all() {
        return List.copyOf(visits.values());
    }

    synchronized byte[] known() {
        return Players.lines(visits.keySet());
    }

    /** Gives up a session that was taken by a request whose answer never came. */
    synchronized void releaseStray(UUID player, Players.Session session) {
        if (!visits.containsKey(player)) {
            lanes.write(player, lanes.threads, () -> players.leave(player, session, ""));
        }
    }

    /** Takes nobody else, and has {@link #watch} send everybody away. The result comes when all have been let go. */
    synchronized CompletableFuture<Void> stop() {
        stopping = true;
        CompletableFuture<?>[] all = visits.values().stream().map(it -> it.ended).toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(all);
    }

    private void refuse(PlayerRef connection) {
        if (byConnection.get(connection) == null) {
            byConnection.put(connection, Visit.refused(connection.getUuid()));
            expectOneLess(connection.getUuid());
        }
    }

    private void end(Visit visit) {
        visits.remove(visit.player);
        visit.connection = null;
        lanes.write(visit.player, lanes.threads, () -> {
            visit.released = true;
            String receipt = visit.referral.getAndSet(null);
            if (visit.session != null) {
                players.leave(visit.player, visit.session, receipt == null ? "" : Snapshot.line(receipt));
            }
        }).whenComplete((nothing, logged) -> visit.left.complete(null));
        visit.ended.complete(null);
    }
}
