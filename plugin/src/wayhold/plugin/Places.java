package wayhold.plugin;

import com.hypixel.hytale.server.core.modules.entity.component.HeadRotation;
import com.hypixel.hytale.server.core.modules.entity.component.TransformComponent;
import com.hypixel.hytale.server.core.modules.entity.damage.DeathComponent;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.WorldConfig;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Reports this server's worlds, where its players are, and that they were hurt. */
final class Places {
    private static final Method POSITION = Game.find(TransformComponent.class, "getPosition").orElseThrow();
    private static final Method ROTATION = Game.find(HeadRotation.class, "getRotation").orElseThrow();
    /** The worlds that have a task of ours waiting. One that is stalled gets no second. */
    private static final Set<World> ASKED = ConcurrentHashMap.newKeySet();

    private Places() {}

    static String defaultWorld() {
        World world = Universe.get().getDefaultWorld();
        return world == null ? "" : world.getName();
    }

    static String worlds() {
        List<Object> words = new ArrayList<>(List.of("worlds"));
        for (World world : new TreeMap<>(Universe.get().getWorlds()).values()) {
            WorldConfig config = world.getWorldConfig();
            boolean isTemporary = config.isDeleteOnRemove() || config.isDeleteOnUniverseStart();
            words.addAll(List.of(world.getName(), config.getUuid(), config.isSavingPlayers(), isTemporary));
        }
        return Reports.line(words.toArray());
    }

    static void sample(List<Visit> visits, Reports reports) {
        ASKED.retainAll(Universe.get().getWorlds().values());
        for (Visit visit : visits) {
            PlayerRef connection = visit.connection;
            World world = connection == null ? null : Game.worldOf(connection);
            if (world != null && ASKED.add(world)) {
                world.execute(() -> Ability.PLACES.attempt(() -> sample(world, visits, reports)));
            }
        }
    }

    private static void sample(World world, List<Visit> visits, Reports reports) throws Exception {
        ASKED.remove(world);
        for (Visit visit : visits) {
            LivePlayer live = LivePlayer.in(world, visit);
            if (live != null && live.isReady()) {
                report(live, reports, false);
            }
        }
    }

    static void report(LivePlayer live, Reports reports, boolean evenIfUnchanged) throws Exception {
        Visit visit = live.visit();
        String line = String.join(" ",
            Reports.line("place", visit.player, visit.session.fence, live.connection().getUsername()),
            Reports.line(live.world().getName()),
            Game.numbers(Game.call(POSITION, live.get(TransformComponent.getComponentType())),
                Game.call(ROTATION, live.get(HeadRotation.getComponentType()))),
            Reports.line(live.get(DeathComponent.getComponentType()) != null));
        reports.update(visit, line, evenIfUnchanged);
        Ability.DAMAGE.attempt(() -> Hurts.report(live, reports));
    }
}
