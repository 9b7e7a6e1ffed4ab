package wayhold.plugin;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.server.core.entity.entities.Player;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.lang.reflect.Method;

/** A player's entity, for the length of one task on its world's thread. */
record LivePlayer(Visit visit, PlayerRef connection, Ref<EntityStore> entity, World world) {
    private static final Method IS_WAITING = Game.find(Player.class, "isWaitingForClientReady").orElse(null);

    /** Null unless the player is still playing, and in this world. */
    static LivePlayer in(World world, Visit visit) {
        PlayerRef connection = visit.connection;
        boolean isHere = connection != null && visit.isPlaying() && Game.worldOf(connection) == world;
        return isHere ? new LivePlayer(visit, connection, connection.getReference(), world) : null;
    }

    <T extends Component<EntityStore>> T get(ComponentType<EntityStore, T> type) {
        return entity.getStore().getComponent(entity, type);
    }

    /** False from each entry into a world until the game's ready event. */
    boolean isReady() throws Exception {
        return IS_WAITING == null || !(boolean) Game.call(IS_WAITING, get(Player.getComponentType()));
    }
}
