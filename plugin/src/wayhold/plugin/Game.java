package wayhold.plugin;

import static java.lang.invoke.MethodType.methodType;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.server.core.HytaleServer;
import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.ShutdownReason;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import com.hypixel.hytale.server.core.util.BsonUtil;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.logging.Level;
import org.bson.BsonDocument;

/** The few things that are asked of the game. */
final class Game {
    /** The height of an ordinary world, in sections of 32 blocks. */
    static final int SECTIONS = 10;
    private static final int LONGEST_TICKET = 64;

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

    /** The world that has this connection's entity. Null while it logs in, changes worlds or leaves. */
    static World worldOf(PlayerRef connection) {
        Ref<EntityStore> entity = connection.getReference();
        return entity == null ? null : entity.getStore().getExternalData().getWorld();
    }

    static PlayerRef online(UUID player) {
        return Universe.get().getPlayer(player);
    }

    static List<PlayerRef> everybody() throws Exception {
        Collection<?> players = (Collection<?>) get(Universe.get(), "getPlayers");
        return players.stream().map(PlayerRef.class::cast).toList();
    }

    static Path universe() {
        return Universe.get().getPath().toAbsolutePath();
    }

    /** Where the game keeps its players when this plugin is not there. */
    static Path playersFolder() throws Exception {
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
        } catch (Exception cause) {
            StoragePlugin.LOG.warning("This build cannot tell a connecting player: " + reason);
        }
    }

    /** The referral data of a setup event, in hex. Empty if there is none that could be a ticket. */
    static String ticket(Object setupEvent) {
        try {
            byte[] data = (byte[]) get(setupEvent, "getReferralData");
            return data == null || data.length > LONGEST_TICKET ? "" : HexFormat.of().formatHex(data);
        } catch (Exception anotherBuild) {
            return "";
        }
    }

    static String build() {
        try {
            Class<?> manifest = Class.forName("com.hypixel.hytale.common.util.java.ManifestUtil");
            return Objects.toString(call(manifest.getMethod("getImplementationVersion"), null), "");
        } catch (Exception anotherBuild) {
            return "";
        }
    }

    /** Calls a method that takes a string in early builds, and a {@code Message} in later ones. */
    static void say(Object target, String name, String text) {
        try {
            Optional<Method> early = find(target.getClass(), name, String.class);
            if (early.isPresent()) {
                call(early.get(), target, text);
            } else {
                call(target.getClass().getMethod(name, Message.class), target, Message.raw(text));
            }
        } catch (Exception | LinkageError cause) {
            StoragePlugin.LOG.log(Level.SEVERE, "This build's " + name + " cannot be called", cause);
        }
    }

    /** Calls a getter by its name alone, whatever type it returns in this build. */
    static Object get(Object target, String name) throws Exception {
        // The methods of an anonymous class, such as the game's unknown item has, are only open through its parent.
        Class<?> type = target.getClass();
        while (!Modifier.isPublic(type.getModifiers())) {
            type = type.getSuperclass();
        }
        return call(type.getMethod(name), target);
    }

    /** The six numbers of a place, as words. The vectors' types differ between builds, but their fields do not. */
    static String numbers(Object position, Object rotation) throws ReflectiveOperationException {
        StringJoiner words = new StringJoiner(" ");
        for (Object vector : List.of(position, rotation)) {
            for (String axis : List.of("x", "y", "z")) {
                words.add(vector.getClass().getField(axis).get(vector).toString());
            }
        }
        return words.toString();
    }

    static Optional<Method> find(Class<?> type, String name, Class<?>... parameters) {
        try {
            return Optional.of(type.getMethod(name, parameters));
        } catch (NoSuchMethodException anotherBuild) {
            return Optional.empty();
        }
    }

    /** Leaves out the last arguments if this build's method takes fewer, and throws what the method throws. */
    static Object call(Method method, Object target, Object... arguments) throws Exception {
        try {
            return method.invoke(target, Arrays.copyOf(arguments, method.getParameterCount()));
        } catch (InvocationTargetException failure) {
            throw causeOf(failure);
        }
    }

    static Exception causeOf(Exception wrapper) {
        if (wrapper.getCause() instanceof Error error) {
            throw error;
        }
        return (Exception) wrapper.getCause();
    }
}
