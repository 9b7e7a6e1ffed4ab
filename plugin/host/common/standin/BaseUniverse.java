package standin;

import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** What the universe has in every build. */
public abstract class BaseUniverse {
    protected final Map<UUID, PlayerRef> listed = new ConcurrentHashMap<>();
    private volatile PlayerStorage storage;

    public Path getPath() {
        return Path.of("universe");
    }

    public PlayerStorage getPlayerStorage() {
        return storage;
    }

    public void setPlayerStorage(PlayerStorage storage) {
        this.storage = storage;
    }

    public PlayerRef getPlayer(UUID player) {
        return listed.get(player);
    }

    public com.hypixel.hytale.server.core.universe.world.World getWorld(String name) {
        return Server.WORLDS.get(name.toLowerCase(Locale.ROOT));
    }

    public com.hypixel.hytale.server.core.universe.world.World getDefaultWorld() {
        return getWorld("default");
    }

    public Map<String, World> getWorlds() {
        return Server.WORLDS;
    }
}
