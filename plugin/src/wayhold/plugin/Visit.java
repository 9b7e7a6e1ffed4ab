package wayhold.plugin;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.hypixel.hytale.server.core.universe.PlayerRef;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One player's stay, from the load that takes them until they are let go.
 *
 * <p>The game has no event for "the last save has been made". The disconnect event comes before that save, and after a
 * kick the player can be unlisted before it too. What does hold is that a world first takes the entity out, and then
 * saves it, in one task. So the last save is the one that is made after the disconnect while the entity is in no
 * world. Where there is to be none, a task of ours that the same world runs afterwards proves it.
 *
 * <p>{@link Visits} holds its lock for every call that changes something.
 */
final class Visit {
    /** The game gives up on a login a minute after its load. */
    private static final long LONGEST_ENTRY = SECONDS.toNanos(65);
    /** After this, a world that has still not removed the player holds them up no longer. */
    private static final long LONGEST_STALL = SECONDS.toNanos(30);
    private static final long LONGEST_ABSENCE = SECONDS.toNanos(5);

    final UUID player;
    final CompletableFuture<Void> ended = new CompletableFuture<>();
    /** Completes after {@link #ended}, when the gateway has heard of it. */
    final CompletableFuture<Void> left = new CompletableFuture<>();
    /** Of the actions that were performed, and that no confirmed save has named yet. */
    final Set<String> receipts = new CopyOnWriteArraySet<>();
    /** The receipt of a referral that the client may still follow. */
    final AtomicReference<String> referral = new AtomicReference<>();
    /** By id, for the actions that must not be repeated. One that is in flight has an empty answer. */
    final Map<String, String> answers = new LinkedHashMap<>();
    /** Replacing it keeps the saves so far from being merged with later ones. */
    volatile Lanes.Outbox outbox = new Lanes.Outbox();
    /** What the client has brought from another server, in hex. */
    volatile String ticket;
    /** As last reported. The game too begins with the earliest time. */
    volatile Instant lastDamage = Instant.MIN;
    /** Written in the player's lane. The session is null until they are taken. */
    volatile Players.Session session;
    volatile String revision;
    volatile boolean released;
    /** Null until they enter, and again once the visit is over. */
    volatile PlayerRef connection;
    long loadedAt;
    /** A newer login waits for this visit to end. */
    boolean superseded;

    private long seenAt = System.nanoTime();
    private volatile Long disconnectedAt;
    /** The world in which the entity was last seen before it went out for good. */
    private Executor lastWorld;
    /** Since the disconnect, the entity has been seen in no world. */
    private boolean out;
    private boolean lastSaved, worldAsked, ghost;
    private volatile boolean worldHasFinished;

    Visit(UUID player) {
        this.player = player;
    }

    /** For a connection that was sent away as it entered. Whatever it saves is stale. */
    static Visit refused(UUID player) {
        Visit visit = new Visit(player);
        visit.ghost = true;
        visit.ended.complete(null);
        return visit;
    }

    boolean isOver() {
        return ended.isDone();
    }

    boolean isPlaying() {
        return connection != null && disconnectedAt == null;
    }

    /** Whether the game counts this very connection among its players. */
    boolean isListed() {
        return connection != null && Game.online(player) == connection;
    }

    /**
     * Whether the game has lost track of this connection, so that no disconnect event may ever come for it.
     *
     * <p>Being unlisted is not enough. Removing any connection unlists whichever has that UUID, and that one plays on.
     */
    boolean isForgotten(long now) {
        if (isListed() || (Game.worldOf(connection) != null && !superseded)) {
            seenAt = now;
            return false;
        }
        return superseded || now - seenAt > LONGEST_ABSENCE;
    }

    /** It may be called again, and after the visit is over. */
    void disconnect() {
        if (isPlaying()) {
            disconnectedAt = System.nanoTime();
            look(connection);
        }
    }

    /**
     * Notes a save of this visit's entity, and says whether it counts.
     *
     * <p>A client that drops while a world is adding it leaves a ghost there: an entity that nobody plays, but that the
     * world goes on saving. It shows itself by being in a world again after it was out.
     */
    boolean counts(PlayerRef saved) {
        boolean inAWorld = look(saved);
        lastSaved |= disconnectedAt != null && !inAWorld;
        return !ghost && !worldHasFinished;
    }

    /** Whether the player can be let go. */
    boolean hasLeft(long now) {
        if (connection == null) {
            return now - loadedAt > LONGEST_ENTRY;
        }
        look(connection);
        if (out && !lastSaved && !worldAsked) {
            worldAsked = true;
            askWorld();
        }
        return lastSaved || worldHasFinished || (disconnectedAt != null && now - disconnectedAt > LONGEST_STALL);
    }

    private boolean look(PlayerRef at) {
        Executor world = Game.worldOf(at);
        if (world == null) {
            out |= disconnectedAt != null;
        } else if (out) {
            ghost = true;
        } else {
            lastWorld = world;
        }
        return world != null;
    }

    private void askWorld() {
        if (lastWorld == null) {
            worldHasFinished = true;
            return;
        }
        try {
            lastWorld.execute(() -> worldHasFinished = true);
        } catch (RuntimeException theWorldHasStopped) {
            worldHasFinished = true;
        }
    }
}
