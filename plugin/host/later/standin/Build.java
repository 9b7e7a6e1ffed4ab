package standin;

import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.universe.world.spawn.ISpawnProvider;
import java.util.concurrent.CompletableFuture;

/** What the rest of the stand-in needs of this build. */
public final class Build {
    public static final String VERSION = "0.7.0-standin";
    static final ISpawnProvider SPAWN = (world, player) ->
        CompletableFuture.completedFuture(new Transform(Server.spawn));

    private Build() {}

    static CommandSender senderOf(Connection player) {
        return player.ref;
    }
}
