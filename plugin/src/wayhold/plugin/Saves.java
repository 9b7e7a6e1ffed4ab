package wayhold.plugin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.entity.entities.Player;
import com.hypixel.hytale.server.core.universe.world.World;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;

/** Makes the game save a player now. */
final class Saves {
    private static final Method SAVE = Game.find(Player.class, "saveConfig", World.class, Holder.class, boolean.class)
        .or(() -> Game.find(Player.class, "saveConfig", World.class, Holder.class)).orElseThrow();

    private Saves() {}

    static String perform(Action action, Reports reports, Lanes lanes) throws Exception {
        return action.whenReady(live -> {
            Ability.PLACES.attempt(() -> Places.report(live, reports, true));
            if (!areMadeIn(live.world())) {
                return lanes.run(live.visit().player, lanes.threads, () -> "unsaved");
            }
            return force(live).thenApply(stored -> "done");
        }).get();
    }

    static boolean areMadeIn(World world) {
        return world.getWorldConfig().isSavingPlayers();
    }

    /** No later save is merged with this one, so history has the state on each side of an action. */
    static CompletableFuture<?> force(LivePlayer live) throws Exception {
        Object stored = Ability.SAVE.use(() -> {
            Player player = live.get(Player.getComponentType());
            return Game.call(SAVE, player, live.world(), player.toHolder(), true);
        });
        live.visit().outbox = new Lanes.Outbox();
        return (CompletableFuture<?>) stored;
    }
}
