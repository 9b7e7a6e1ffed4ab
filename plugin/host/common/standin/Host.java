package standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Stands in for a stock server, and for its clients and other plugins. A test drives it one step at a time.
 *
 * <p>Each line of standard input is a player's UUID and then steps. Each is answered with {@code ok} and the last
 * step's result, or with {@code failed} and why. Playing is earning coins, which are a number in the player's document.
 */
public final class Host {
    /** What the clients, and another plugin, have of one player. */
    private static final class Player {
        UUID uuid;
        /** The newest connection, and the newest that has entered a world. */
        Connection arriving, playing;
        Connection lingering;
        Holder<EntityStore> copy;
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Player> players = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PrintStream output = new PrintStream(System.out, true, UTF_8);
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            Player player = players.computeIfAbsent(words[0], key -> new Player());
            player.uuid = UUID.fromString(words[0]);
            try {
                output.println("ok " + steps(player, Arrays.copyOfRange(words, 1, words.length)));
            } catch (Exception failure) {
                Throwable cause = failure;
                while (cause.getCause() != null && !(cause instanceof IOException)) {
                    cause = cause.getCause();
                }
                output.println("failed " + String.valueOf(cause.getMessage()).replace('\n', ' '));
            }
        }
    }

    private static Object steps(Player player, String... steps) throws Exception {
        Object result = "";
        for (String step : steps) {
            String[] parts = step.split(":");
            result = step(player, parts[0], parts[parts.length - 1]);
        }
        return result;
    }

    private static Object step(Player player, String step, String argument) throws Exception {
        PlayerStorage storage = Universe.get().getPlayerStorage();
        Connection playing = player.playing;
        switch (step) {
            // The server.
            case "start" -> Server.start();
            case "shutdown" -> Server.stop();
            case "stopping" -> { return Server.isStopping(); }
            case "unload" -> Server.unloadPlugin();
            case "load-plugin" -> Server.loadPlugin();
            case "reload" -> steps(player, "unload", "load-plugin");
            case "stall" -> Server.WORLDS.get(argument).stall();
            case "resume" -> Server.WORLDS.get(argument).resume();
            case "timer" -> Server.WORLDS.get(argument).timedSave().get();
            case "slow-plugin" -> Server.slowPluginMillis = Long.parseLong(argument);

            // Logging in. A refusal fails with what the client was told.
            case "login" -> { return steps(player, "connect", "open-streams", "load", "enter", "coins"); }
            case "connect", "connect-from-afar" -> {
                Connection arriving = player.arriving = new Connection(player.uuid);
                Server.NETWORK.submit(() -> arriving.setUp(step.equals("connect"))).get();
                failIfRefused(arriving);
            }
            case "open-streams" -> player.arriving.streamsOpen.complete(null);
            case "load" -> Server.NETWORK.submit(player.arriving::load).get();
            case "loaded" -> { return player.arriving.loading.isDone(); }
            case "enter" -> {
                player.arriving.streamsOpen.complete(null);
                player.arriving.entered.exceptionally(failure -> null).get();
                failIfRefused(player.arriving);
                player.playing = player.arriving;
            }
            case "drop" -> {
                player.arriving.quit();
                player.arriving.forgotten.get();
            }

            // Playing. The game notices a player who earns, but not a plugin that rewards them.
            case "earn" -> {
                earn(playing.components);
                playing.changed = true;
            }
            case "reward" -> earn(playing.components);
            case "coins" -> { return coins(playing.components); }
            case "save" -> playing.world.run(playing::save).get();
            case "saved" -> { return Server.LAST_SAVES.get(player.uuid).stored().isDone(); }
            case "confirm" -> Server.LAST_SAVES.get(player.uuid).stored().get();
            case "write-last-save" -> Files.writeString(Path.of(argument), Server.LAST_SAVES.get(player.uuid).text());
            case "go" -> steps(player, "depart", "arrive:" + argument);
            case "depart" -> playing.world.run(playing::leaveWorld).get();
            case "answer" -> playing.joinWorld(Server.WORLDS.get(argument));
            case "arrive" -> playing.joinWorld(Server.WORLDS.get(argument)).get();
            case "reset" -> {
                Holder<EntityStore> stored = storage.load(player.uuid).get();
                World world = playing.world;
                steps(player, "depart");
                playing.components = stored.saved;
                playing.joinWorld(world).get();
            }

            // Leaving.
            case "quit" -> steps(player, "leave", "await-removal");
            case "leave" -> playing.quit();
            case "kick" -> playing.kick("You were kicked");
            case "linger" -> {
                player.lingering = playing;
                playing.mayClose = new CompletableFuture<>();
            }
            case "stop-lingering" -> {
                player.lingering.mayClose.complete(null);
                player.lingering.forgotten.get();
            }
            case "await-unlisting" -> playing.forgotten.get();
            case "await-removal" -> {
                playing.forgotten.get();
                Server.worldOf(playing.components).run(() -> {}).get();
            }
            case "dismissed" -> { return playing.closed.getNow("no"); }
            case "await-dismissal" -> { return playing.closed.get(60, TimeUnit.SECONDS); }

            // Other plugins.
            case "copy" -> {
                player.copy = storage.load(player.uuid).get();
                return coins(player.copy.saved);
            }
            case "clone" -> player.copy = new Holder<>(new ConcurrentHashMap<>(player.copy.saved));
            case "edit-copy" -> earn(player.copy.saved);
            case "save-copy" -> Server.save(player.uuid, player.copy);
            case "update" -> {
                Consumer<Holder<EntityStore>> change = holder -> earn(holder.saved);
                Object stored = Server.storageMethod("update").invoke(storage, player.uuid, change);
                Server.LAST_SAVES.put(player.uuid, new Server.Save("", (CompletableFuture<?>) stored));
            }
            case "remove" -> storage.remove(player.uuid).get();
            case "listed" -> { return storage.getPlayers().contains(player.uuid); }
            case "edit-everybody" -> {
                Stream<UUID> all = storage.getPlayers().stream();
                CompletableFuture.allOf(all.map(uuid -> storage.load(uuid).thenCompose(copy -> {
                    earn(copy.saved);
                    return Server.save(uuid, copy);
                })).toArray(CompletableFuture<?>[]::new)).get();
                return ManagementFactory.getThreadMXBean().getPeakThreadCount();
            }
            default -> throw new IllegalArgumentException("no step " + step);
        }
        return "";
    }

    private static void failIfRefused(Connection connection) throws Exception {
        if (connection.closed.isDone()) {
            connection.forgotten.get();
            throw new IllegalStateException("refused: " + connection.closed.get());
        }
    }

    private static int coins(Map<String, String> components) {
        BsonDocument purse = BsonDocument.parse(components.getOrDefault("Purse", "{}"));
        return Integer.parseInt(purse.members.getOrDefault("Coins", "0"));
    }

    private static void earn(Map<String, String> components) {
        BsonDocument purse = BsonDocument.parse(components.getOrDefault("Purse", "{}"));
        purse.members.put("Coins", String.valueOf(coins(components) + 1));
        components.put("Purse", purse.toString());
    }
}
