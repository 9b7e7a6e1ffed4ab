package wayhold.plugin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.io.IOException;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Turns the game's holders into requests, and back. No call but {@code getPlayers} blocks. */
final class GatewayStorage {
    /** The game gives a login a minute. */
    private static final long LONGEST_LOAD_SECONDS = 58;

    /** Where a holder came from. A save of it names that revision, so a stale one is refused. */
    private static final class Origin {
        final Lanes.Outbox outbox = new Lanes.Outbox();
        UUID player;
        Visit visit;
        String revision;
    }

    private final Players players;
    private final Visits visits;
    private final Lanes lanes;
    private final IdentityMap<Holder<EntityStore>, Origin> origins = new IdentityMap<>();

    GatewayStorage(Players players, Visits visits, Lanes lanes) {
        this.players = players;
        this.visits = visits;
        this.lanes = lanes;
    }

    CompletableFuture<Holder<EntityStore>> load(UUID player) {
        return visits.loading(player)
            .thenCompose(visit -> lanes.run(player, where(visit), () -> read(player, visit)))
            .orTimeout(LONGEST_LOAD_SECONDS, TimeUnit.SECONDS);
    }

    CompletableFuture<Void> save(UUID player, Holder<EntityStore> holder) {
        // The holder is live, and goes on changing once this returns.
        String text = Game.text(holder);
        Origin origin = origins.get(holder);
        if (origin == null || !origin.player.equals(player)) {
            return visits.save(player, Game.connectionOf(holder), text);
        }
        return lanes.save(player, where(origin.visit), origin.outbox, () -> write(origin, text));
    }

    CompletableFuture<Void> update(UUID player, Consumer<Holder<EntityStore>> change) {
        return visits.loading(player).thenCompose(visit -> lanes.write(player, where(visit), () -> {
            Holder<EntityStore> holder = read(player, visit);
            change.accept(holder);
            write(origins.get(holder), Game.text(holder));
        }));
    }

    CompletableFuture<Void> remove(UUID player) {
        return lanes.write(player, lanes.offline, () -> players.remove(player));
    }

    Set<UUID> getPlayers() throws IOException {
        return players.list();
    }

    /** From here on the holder is the player, and no longer a copy that can be stale. False turns them away. */
    boolean enter(PlayerRef connection, Holder<EntityStore> holder) {
        Origin origin = origins.remove(holder);
        return visits.enter(connection, origin == null ? null : origin.visit);
    }

    private Executor where(Visit visit) {
        return visit == null ? lanes.offline : lanes.threads;
    }

    private Holder<EntityStore> read(UUID player, Visit visit) throws IOException {
        try {
            return takeOrCopy(player, visit);
        } catch (IOException | RuntimeException failure) {
            if (visit != null) {
                visits.turnAway(visit, Reasons.ofFailedLoad(failure));
            }
            throw failure;
        }
    }

    private Holder<EntityStore> takeOrCopy(UUID player, Visit visit) throws IOException {
        boolean takes = visit != null && visit.session == null;
        if (takes && visit.isOver()) {
            throw new IOException("not loaded: the connection has closed");
        }
        Players.Loaded loaded = takes ? players.join(player, visit.ticket) : players.load(player);
        if (takes) {
            visit.revision = loaded.revision();
            visit.session = loaded.session();
            if (visit.isOver()) {
                throw new IOException("let go again: the connection closed during the load");
            }
        }
        Origin origin = new Origin();
        origin.player = player;
        origin.visit = visit;
        origin.revision = loaded.revision();
        Holder<EntityStore> holder = Game.holder(loaded.text());
        origins.put(holder, origin);
        return holder;
    }

    private void write(Origin origin, String text) throws IOException {
        Visit visit = origin.visit;
        if (visit != null && !visit.released) {
            origin.revision = visit.revision = players.save(origin.player, visit.session, origin.revision, text);
        } else {
            origin.revision = players.edit(origin.player, origin.revision, false, text);
        }
    }
}
