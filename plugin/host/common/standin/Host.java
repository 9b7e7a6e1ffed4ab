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
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Stands in for a stock server, and for its clients and other plugins. A test drives it one step at a time.
 *
 * <p>Each line of standard input is a tag, a player's UUID and then steps. Each is answered with the tag, and then with
 * {@code ok} and the last step's result, or with {@code failed} and why. A line whose tag ends in {@code &} holds up no
 * later one. Playing is earning coins, which are a number in the player's document.
 *
 * <p>{@code UUID/LABEL} is one of several clients of a player. What happens to it is told unasked, in lines that begin
 * with {@code news UUID/LABEL}: {@code referred HOST PORT HEX}, {@code closed}, and for each save that is confirmed,
 * {@code stored X Y Z} with the notes that it was the first to hold.
 *
 * <p>The worlds are {@code default}, {@code hub}, and {@code lounge}, which saves nobody. Each is rock below Y 64, and
 * below Y 128 where X is 100 to 109. Where X is 200 to 209, its top layer is lava. A PLACE is {@code X,Y,Z}, and then
 * maybe {@code ,PITCH,YAW,ROLL} in radians. The steps for places and items wait for a player who is between worlds.
 *
 * <pre>
 * The server
 *   start, shutdown, stopping          the last tells whether it is stopping
 *   unload, load-plugin, reload        the plugin
 *   stall:WORLD, resume:WORLD          its thread
 *   crash:WORLD                        it stops, and is no longer listed
 *   timer:WORLD                        the saves that the game makes every ten seconds
 *   keep-busy:MS                       from now on everybody walks along Z, and those saves come this often
 *   playing                            the clients that are connected and in a world
 *   slow-plugin:MS, slow-chunks:MS     how long it takes to leave a world, and to load a chunk
 *   hide:CLASS                         before start: the plugin does not find this class, such as Teleport
 *   whole-inventories                  before a login, on the early build: containers stay in Player.Inventory
 *   take-command:NAME                  as another plugin; the game's own names are taken already
 *   add-instance:NAME, spawn-at:PLACE  a temporary world; every world's spawn, at first 0.5,64,0.5
 *   console LINE                       runs the rest of the line as a command; replies are in the log
 * Logging in
 *   login                              all of the next line; gives the coins, or fails with what the client was told
 *   connect, open-streams, load, enter
 *   connect-from-afar                  from another machine than the player's first connection
 *   loaded, drop                       whether the load is done; the client gives up
 *   first-place                        "X Y Z", where the login put them
 *   name:NAME, bring:HEX               before a login: the player's name; referral data for that one connection
 * The client
 *   type LINE                          runs the rest of the line as a command
 *   told                               the messages that are not read yet, with " | " between them
 *   await-told, await-told:TEXT        reads up to the next message, or the next with this URL-encoded text in it
 *   referral, await-referral           "HOST PORT HEX" once, or else "no"
 *   follow-referrals, ignore-referrals following, the default, is leaving at once; the test logs in elsewhere
 *   slow-client:MS                     how long it takes to answer a teleport
 *   unready, ready                     it does not get ready in the worlds that it enters; it does now
 *   grant:NODE, revoke:NODE            a permission, which may end in * or begin with -
 * Playing
 *   earn, reward, coins                the game notices earning, but not a plugin's reward
 *   save, saved, confirm               a save; whether the last one is stored; waits until it is
 *   nameplate:TEXT                     a mod changes the text above the player
 *   note:WORD, save-here               adds to Deeds.Notes; a save of this connection, which is waited for
 *   write-last-save:FILE
 *   time-saves:ROUNDS                  "PLUGIN DISK": the median nanoseconds for which a save holds the world's thread
 *   go:WORLD                           depart, and arrive:WORLD; answer:WORLD is an arrival that is not waited for
 *   reset                              replaces the entity with the stored player
 *   move:PLACE, where                  the last gives "WORLD X Y Z PITCH YAW ROLL"
 *   hurt, die, respawn
 *   count:ID                           in the hotbar and storage
 *   add:ID,N, fill:ID,N                a stack in the first empty slot, or in each; gives the count; N is 1, or 100
 *   discard:ID,N                       without N, all; gives how many there were to discard
 * Leaving
 *   quit                               leave, and await-removal; await-unlisting does not wait for the world
 *   hang-up                            leaves if it is connected, and the client is forgotten
 *   kick, dismissed, await-dismissal   the last two give what the client was told, or "no"
 *   linger, stop-lingering             holds up the network thread's part of the disconnect
 * Other plugins
 *   copy, clone, edit-copy, save-copy  a loaded holder; a new holder with its content; a coin for it; its save
 *   update, remove, listed             the storage's own methods
 *   edit-everybody                     gives the most threads that there have been
 * </pre>
 */
public final class Host {
    private static final PrintStream OUTPUT = new PrintStream(System.out, true, UTF_8);
    private static final Map<String, Client> CLIENTS = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws Exception {
        Executor threads = Executors.newCachedThreadPool(Server::daemon);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            Client player = CLIENTS.computeIfAbsent(words[1], Client::new);
            Runnable task = () -> print(words[0] + " " + answer(player, Arrays.copyOfRange(words, 2, words.length)));
            if (words[0].endsWith("&")) {
                threads.execute(task);
            } else {
                task.run();
            }
        }
    }

    static void print(String line) {
        OUTPUT.println(line);
    }

    private static String answer(Client player, String[] steps) {
        try {
            return "ok " + steps(player, steps).toString().replace("\n", " | ");
        } catch (Exception failure) {
            Throwable cause = failure;
            while (cause.getCause() != null && !(cause instanceof IOException)) {
                cause = cause.getCause();
            }
            return "failed " + String.valueOf(cause.getMessage()).replace('\n', ' ');
        }
    }

    private static Object steps(Client player, String... steps) throws Exception {
        Object result = "";
        for (int at = 0; at < steps.length; at++) {
            if (steps[at].equals("type") || steps[at].equals("console")) {
                return step(player, steps[at], String.join(" ", Arrays.copyOfRange(steps, at + 1, steps.length)));
            }
            String[] parts = steps[at].split(":", 2);
            result = step(player, parts[0], parts[parts.length - 1]);
        }
        return result;
    }

    private static Object step(Client player, String step, String argument) throws Exception {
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
            case "crash" -> Server.WORLDS.remove(argument).stop();
            case "timer" -> Server.WORLDS.get(argument).timedSave().get();
            case "keep-busy" -> Crowd.keepBusy(Long.parseLong(argument));
            case "playing" -> { return Crowd.playing(); }
            case "slow-plugin" -> Server.slowPluginMillis = Long.parseLong(argument);

            // Logging in. A refusal fails with what the client was told.
            case "login" -> { return steps(player, "connect", "open-streams", "load", "enter", "coins"); }
            case "connect", "connect-from-afar" -> {
                Connection arriving = player.arriving = new Connection(player);
                player.brings = null;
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
            case "first-place" -> { return playing.firstPlace.position(); }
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
            case "hang-up" -> {
                CLIENTS.remove(player.id);
                if (player.arriving != null) {
                    player.arriving.quit();
                }
            }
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
            default -> { return LiveSteps.step(player, step, argument); }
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
