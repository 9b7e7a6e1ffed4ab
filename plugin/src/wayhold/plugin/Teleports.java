package wayhold.plugin;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.modules.entity.teleport.Teleport;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Moves a player within this server. As with the game's own teleports, the pitch is lost between worlds. */
final class Teleports {
    private static final long LOAD_SECONDS = 25;
    /** For a build that does not take the player out of the old world at once. */
    private static final long START_SECONDS = 30;
    /** A player who is between worlds arrives or is disconnected, and there is no calling them back. */
    private static final long ARRIVAL_SECONDS = Integer.MAX_VALUE;

    private final Action action;
    private final Reports reports;
    private final String receipt;
    private final World target;
    private final double x, y, z, pitch, yaw, roll;
    private CompletableFuture<?> saved = CompletableFuture.completedFuture(null);

    Teleports(Action action, Reports reports) throws Action.Refused {
        this.action = action;
        this.reports = reports;
        receipt = action.words.next();
        target = action.nextWorld();
        x = action.nextNumber();
        y = action.nextNumber();
        z = action.nextNumber();
        pitch = action.nextNumber();
        yaw = action.nextNumber();
        roll = action.nextNumber();
    }

    String perform() throws Exception {
        World origin = departOnceLoaded();
        if (origin != target) {
            long patience = action.outcome == null ? START_SECONDS : ARRIVAL_SECONDS;
            action.onWorld(patience, live -> live.world() == origin ? null : arrive(live));
        }
        saved.get();
        return action.outcome;
    }

    /** A client that drops while the target world waits for its chunk leaves a ghost there. */
    private World departOnceLoaded() throws Exception {
        int height = Math.max(0, Math.min(Game.SECTIONS - 1, section(y)));
        CompletableFuture<?> chunk = target.getChunkStore().getChunkSectionReferenceAsync(section(x), height, section(z));
        // For a chunk that is in memory, that ends just before this task, so that both share one tick.
        Optional<World> origin = action.whenReady(live -> {
            boolean isLoaded = chunk.isDone() && !chunk.isCompletedExceptionally();
            return Optional.ofNullable(isLoaded ? depart(live) : null);
        });
        if (origin.isPresent()) {
            return origin.get();
        }
        chunk.get(LOAD_SECONDS, SECONDS);
        return action.whenReady(this::depart);
    }

    private World depart(LivePlayer live) throws Exception {
        if (live.world() == target) {
            if (Saves.areMadeIn(target)) {
                Saves.force(live);
            }
            move(live);
            return arrive(live);
        }
        if (owesAnswer(live)) {
            return null;
        }
        move(live);
        if (Game.worldOf(live.connection()) != live.world()) {
            // The old world has just saved the old place. The next save comes after the arrival, whoever makes it.
            action.visit.outbox = new Lanes.Outbox();
            noteEffect();
        }
        return live.world();
    }

    /** The game kicks a client whose answer to an earlier teleport comes after a change of worlds has begun. */
    @SuppressWarnings("unchecked")
    private static boolean owesAnswer(LivePlayer live) throws Exception {
        try {
            return !(boolean) Game.get(Game.get(live.connection(), "getTeleportAckTracker"), "isEmpty");
        } catch (ReflectiveOperationException anEarlierBuild) {
            // It keeps them in a component, which is only named here so that teleports do not depend on it.
        }
        try {
            Class<?> pending = Class.forName(Teleport.class.getPackageName() + ".PendingTeleport");
            return live.get((ComponentType<EntityStore, ?>) pending.getMethod("getComponentType").invoke(null)) != null;
        } catch (ReflectiveOperationException anotherBuild) {
            return false;
        }
    }

    private World arrive(LivePlayer live) throws Exception {
        noteEffect();
        Ability.PLACES.attempt(() -> Places.report(live, reports, true));
        if (Saves.areMadeIn(live.world())) {
            saved = Saves.force(live);
        }
        return live.world();
    }

    private void move(LivePlayer live) {
        Transform place = new Transform(x, y, z, (float) pitch, (float) yaw, (float) roll);
        Teleport teleport = Teleport.createForPlayer(live.world() == target ? null : target, place);
        live.entity().getStore().addComponent(live.entity(), Teleport.getComponentType(), teleport);
    }

    private void noteEffect() {
        if (action.outcome == null) {
            action.outcome = Saves.areMadeIn(target) ? "done" : "unsaved";
            if (Saves.areMadeIn(target)) {
                action.visit.receipts.add(receipt);
            }
        }
    }

    private static int section(double coordinate) {
        return (int) Math.floor(coordinate) >> 5;
    }
}
