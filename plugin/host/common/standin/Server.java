package standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.plugin.JavaPluginInit;
import com.hypixel.hytale.server.core.plugin.PluginBase;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.bson.BsonDocument;

/** The server as a whole: its worlds, its one plugin, its start and its stop. */
public final class Server {
    /** Nobody is saved in {@code lounge}. */
    public static final Map<String, World> WORLDS = new ConcurrentHashMap<>(Map.of(
        "default", new World("default", true, false),
        "hub", new World("hub", true, false),
        "lounge", new World("lounge", false, false)));
    static final ExecutorService NETWORK = Executors.newCachedThreadPool(Server::daemon);
    /** Worlds hold this for reading, so they all stand still during an unload. */
    static final ReadWriteLock UNLOADING = new ReentrantReadWriteLock();
    /** The last save of each player, whoever made it. */
    static final Map<UUID, Save> LAST_SAVES = new ConcurrentHashMap<>();
    /** How long another plugin takes over each player who leaves a world. */
    static volatile long slowPluginMillis;
    public static volatile long slowChunksMillis;
    public static volatile boolean splitsInventories = true;
    static volatile Place spawn = Place.parse("0.5,64,0.5");
    /** The simple names of the game's classes that the plugin does not find. */
    static final Set<String> HIDDEN = ConcurrentHashMap.newKeySet();

    private static final Path JAR = Path.of("mods", "wayhold-plugin.jar");
    private static final AtomicBoolean STOPPING = new AtomicBoolean();
    private static final Method SAVE = storageMethod("save");
    private static volatile Plugin plugin;
    private static FileLock logLock;

    record Save(String text, CompletableFuture<?> stored) {}

    private record Plugin(PluginBase main, JavaPluginInit init, URLClassLoader loader) {}

    private Server() {}

    /** The game's own storage is installed first, and is all that there is without the jar. */
    static void start() throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(Server::stop));
        // The game's logging holds such a lock, by which the `wayhold` command sees that a server runs here.
        Path lock = Files.createDirectories(Path.of("logs")).resolve("server.log.lck");
        logLock = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE).lock();
        Universe.get().setPlayerStorage(DiskStorage.open());
        if (Files.exists(JAR)) {
            loadPlugin();
        }
    }

    static synchronized void loadPlugin() throws Exception {
        URLClassLoader loader = new URLClassLoader(new URL[] {JAR.toUri().toURL()}, Server.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("com.") && HIDDEN.contains(name.substring(name.lastIndexOf('.') + 1))) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        Map<String, String> manifest;
        try (InputStream file = loader.getResourceAsStream("manifest.json")) {
            manifest = BsonDocument.parse(new String(file.readAllBytes(), UTF_8)).members;
        }
        manifest.replaceAll((key, value) -> value.replace("\"", ""));
        JavaPluginInit init = new JavaPluginInit();
        init.folder = Path.of("mods", manifest.get("Group") + "_" + manifest.get("Name"));
        Class<?> main = loader.loadClass(manifest.get("Main"));
        PluginBase instance = (PluginBase) main.getConstructor(JavaPluginInit.class).newInstance(init);
        try {
            JavaPluginInit.start(instance);
            plugin = new Plugin(instance, init, loader);
        } catch (RuntimeException failure) {
            // The game only logs this, and never calls that plugin's shutdown.
            System.err.println("The plugin has failed to start: " + failure.getMessage());
        }
    }

    /** The plugin loses its listeners and its class loader. The storage that it has installed stays. */
    static synchronized void unloadPlugin() throws Exception {
        UNLOADING.writeLock().lock();
        try {
            JavaPluginInit.stop(plugin.main);
            plugin.loader.close();
            plugin = null;
        } finally {
            UNLOADING.writeLock().unlock();
        }
    }

    public static boolean isStopping() {
        return STOPPING.get();
    }

    /** Kicks everybody, stops the worlds, and then waits for the plugin, for however long that takes. */
    static void stop() {
        if (STOPPING.compareAndSet(false, true)) {
            listed().values().forEach(player -> player.connection.kick("The server is stopping"));
            WORLDS.values().forEach(World::stop);
            if (plugin != null) {
                JavaPluginInit.stop(plugin.main);
            }
        }
    }

    public static void stopAndExit(int code) {
        new Thread(() -> {
            stop();
            System.exit(code);
        }).start();
    }

    static void fire(Object event) {
        Plugin listening = plugin;
        if (listening != null) {
            listening.init.events.fire(event);
        }
    }

    static Map<UUID, PlayerRef> listed() {
        BaseUniverse universe = Universe.get();
        return universe.listed;
    }

    /** Saves to whichever storage is installed now. */
    public static CompletableFuture<?> save(UUID player, Holder<EntityStore> holder) {
        String text = EntityStore.REGISTRY.serialize(holder).toString();
        CompletableFuture<?> stored = saveUnnoted(player, holder);
        LAST_SAVES.put(player, new Save(text, stored));
        return stored;
    }

    /** Calls the one {@code save} that this build's interface has. */
    static CompletableFuture<?> saveUnnoted(UUID player, Holder<EntityStore> holder) {
        Object[] arguments = Arrays.copyOf(new Object[] {player, holder, true}, SAVE.getParameterCount());
        try {
            return (CompletableFuture<?>) SAVE.invoke(Universe.get().getPlayerStorage(), arguments);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static Method storageMethod(String name) {
        return Arrays.stream(PlayerStorage.class.getMethods())
            .filter(method -> method.getName().equals(name)).findAny().orElseThrow();
    }

    static World worldOf(Map<String, String> components) {
        String name = Objects.toString(Json.get(components, "Player.PlayerData.World")).replace("\"", "");
        return WORLDS.getOrDefault(name, WORLDS.get("default"));
    }

    static void setWorld(Map<String, String> components, World world) {
        components.putIfAbsent("Player", "{\"Version\": 5}");
        Json.set(components, "Player.PlayerData.World", '"' + world.name + '"');
    }

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    }

    static void sleep(long millis) {
        long until = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (until - System.nanoTime() > 0) {
            LockSupport.parkNanos(until - System.nanoTime());
        }
    }
}
