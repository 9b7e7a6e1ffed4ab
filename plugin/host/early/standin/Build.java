package standin;

import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.entity.entities.Player;
import com.hypixel.hytale.server.core.universe.world.spawn.ISpawnProvider;

/** What the rest of the stand-in needs of this build. */
public final class Build {
    public static final String VERSION = "2026.03.26-standin";
    static final ISpawnProvider SPAWN = (world, player) -> new Transform(Server.spawn);

    private Build() {}

    static CommandSender senderOf(Connection player) {
        return new Player(player);
    }
}
