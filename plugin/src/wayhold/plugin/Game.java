package wayhold.plugin;

import static java.lang.invoke.MethodType.methodType;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.server.core.HytaleServer;
import com.hypixel.hytale.server.core.ShutdownReason;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import com.hypixel.hytale.server.core.util.BsonUtil;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.logging.Level;
import org.bson.BsonDocument;

/** The few things that are asked of the game. */
final class Game {
    private Game() {}

    /** Tries what every save depends on, so that a build which lacks something fails now and not at a last save. */
    static void check() throws ReflectiveOperationException {
        text(holder(""));
        connectionOf(holder(""));
        isStopping();
        MethodHandles.Lookup game = MethodHandles.publicLookup();
        game.findVirtual(PlayerRef.class, "getReference", methodType(Ref.class));
        game.findVirtual(Ref.class, "getStore", methodType(Store.class));
        game.findVirtual(Store.class, "getExternalData", methodType(Object.class));
        game.findVirtual(EntityStore.class, "getWorld", methodType(World.class));
    }

    /** The text of a player's file. */
    static String text(Holder<EntityStore> holder) {
        return BsonUtil.toJson(EntityStore.REGISTRY.serialize(holder));
    }

    /** No text is a new player. */
    static Holder<EntityStore> holder(String text) {
        return EntityStore.REGISTRY.deserialize(text.isEmpty() ? new BsonDocument() : BsonDocument.parse(text));
    }

    /** The connection whose entity this is. Null for a holder that has not been in a world. */
    static PlayerRef connectionOf(Holder<EntityStore> holder) {
        return holder.getComponent(PlayerRef.getComponentType());
    }

    /** The thread of the world that has this connection's entity. Null while it logs in, changes worlds or leaves. */
    static Executor worldOf(PlayerRef connection) {
        Ref<EntityStore> entity = connection.getReference();
        return entity == null ? null : entity.getStore().getExternalData().getWorld();
    }

    static PlayerRef online(UUID player) {
        return Universe.get().getPlayer(player);
    }

    static List<PlayerRef> everybody() throws ReflectiveOperationException {
        Collection<?> players = (Collection<?>) get(Universe.get(), "getPlayers");
        return players.stream().map(PlayerRef.class::cast).toList();
    }

    static Path universe() {
        return Universe.get().getPath().toAbsolutePath();
    }

    /** Where the game keeps its players when this plugin is not there. */
    static Path playersFolder() throws ReflectiveOperationException {
        try {
            return (Path) get(get(get(HytaleServer.get(), "getConfig"), "getPlayerStorageProvider"), "getPath");
        } catch (NoSuchMethodException theDefaultProviderHasNoPath) {
            return universe().resolve("players");
        }
    }

    static boolean isStopping() {
        return HytaleServer.get().isShuttingDown();
    }

    /** With an exit code other than 0, so that whatever runs the server sees a failure. */
    static void stopServer() {
        try {
            HytaleServer.get().shutdownServer(ShutdownReason.CRASH);
        } catch (LinkageError anotherBuild) {
            HytaleServer.get().shutdownServer();
        }
    }

    /** This runs other plugins' listeners, so no lock may be held. */
    static void disconnect(PlayerRef player, String reason) {
        StoragePlugin.LOG.warning("Disconnecting " + player.getUuid() + ": " + reason);
        say(player.getPacketHandler(), "disconnect", reason);
    }

    /** Disconnects the client of a setup event. A load that merely fails shows it only the game's general message. */
    static void turnAway(Object setupEvent, String reason) {
        try {
            say(get(setupEvent, "getPacketHandler"), "disconnect", reason);
        } catch (ReflectiveOperationException cause) {
            StoragePlugin.LOG.warning("This build cannot tell a connecting player: " + reason);
        }
    }

    /** Calls a method that takes a string in early builds, and a {@code Message} in later ones. */
    static void say(Object target, String name, String text) {
        try {
            Method method;
            Object argument = text;
            try {
                method = target.getClass().getMethod(name, String.class);
            } catch (NoSuchMethodException later) {
                Class<?> message = Class.forName("com.hypixel.hytale.server.core.Message");
                method = target.getClass().getMethod(name, message);
                argument = message.getMethod("raw", String.class).invoke(null, text);
            }
            method.invoke(target, argument);
        } catch (ReflectiveOperationException cause) {
            StoragePlugin.LOG.log(Level.SEVERE, "This build's " + name + " cannot be called", cause);
        }
    }

    /** Calls a getter by its name alone, whatever type it returns in this build. */
    private static Object get(Object target, String name) throws ReflectiveOperationException {
        return target.getClass().getMethod(name).invoke(target);
    }
}
