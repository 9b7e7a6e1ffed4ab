package wayhold.plugin;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.hypixel.hytale.event.EventRegistry;
import com.hypixel.hytale.server.core.event.events.player.PlayerConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerDisconnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupDisconnectEvent;
import com.hypixel.hytale.server.core.plugin.JavaPlugin;
import com.hypixel.hytale.server.core.plugin.JavaPluginInit;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.logging.Logger;

/**
 * Puts a Wayhold gateway in the place of the server's player files.
 *
 * <p>Every world stands still while a plugin is unloaded or reloaded. So on a running server, neither {@link #start}
 * nor {@link #shutdown} waits for a last save: each leaves that to a thread of its own.
 */
public final class StoragePlugin extends JavaPlugin {
    static final Logger LOG = Logger.getLogger("Wayhold");

    private static final Executor BACKGROUND = task -> Lanes.daemon(task).start();
    private static final long LONGEST_GOODBYE = SECONDS.toNanos(30);

    private volatile InstalledStorage installed;
    /** Completes when the plugin has connected, or no longer will. */
    private CompletableFuture<Void> started = CompletableFuture.completedFuture(null);
    private volatile boolean stopping;

    /** The server calls this. */
    public StoragePlugin(JavaPluginInit init) {
        super(init);
    }

    /** Not in {@code setup}: the universe makes its own storage in its {@code start}, just before this. */
    @Override
    protected void start() {
        try {
            Jar.loadEveryClass();
            installed = new InstalledStorage(Universe.get().getPlayerStorage());
            Universe.get().setPlayerStorage(installed);
            Game.check();
            List.of(Ability.values()).forEach(Ability::link);
            listen();
            Settings settings = Settings.read(getDataDirectory());
            if (installed.gameStorage().isDone() && Game.everybody().isEmpty()) {
                installed.service = new Service(this, settings, installed.gameStorage().join());
            } else {
                started = CompletableFuture.runAsync(() -> takeOver(settings), BACKGROUND);
            }
        } catch (Exception | LinkageError cause) {
            throw giveUp(cause);
        }
    }

    /** Connects once everybody who was loaded by the storage before this one has been saved by it. */
    private void takeOver(Settings settings) {
        try {
            PlayerStorage gameStorage = installed.gameStorage().join();
            List<PlayerRef> online = Game.everybody();
            online.forEach(player -> Game.disconnect(player, Reasons.RESTARTING));
            long deadline = System.nanoTime() + LONGEST_GOODBYE;
            while (online.stream().anyMatch(it -> Game.worldOf(it) != null) && deadline - System.nanoTime() > 0) {
                Thread.sleep(10);
            }
            if (!online.isEmpty()) {
                // The game writes its files in the background, and says nothing when it has.
                Thread.sleep(SECONDS.toMillis(1));
            }
            if (!stopping) {
                installed.service = new Service(this, settings, gameStorage);
            }
        } catch (Exception | LinkageError cause) {
            giveUp(cause);
        }
    }

    private static IllegalStateException giveUp(Throwable cause) {
        String message = "Wayhold cannot start, and stops the server, which would serve stale player files: "
            + (cause instanceof IOException ? cause.getMessage() : cause);
        LOG.severe(message);
        Game.stopServer();
        return new IllegalStateException(message, cause);
    }

    private void listen() {
        EventRegistry events = getEventRegistry();
        events.register(PlayerSetupConnectEvent.class, event -> {
            Service service = installed.service;
            if (service == null || !service.visits.expect(event.getUuid(), event)) {
                event.setCancelled(true);
                Game.say(event, "setReason", service == null ? Reasons.RESTARTING : Reasons.UNREACHABLE);
            }
        });
        events.register(PlayerSetupDisconnectEvent.class, event ->
            ifConnected(service -> service.visits.expectOneLess(event.getUuid())));
        events.register(PlayerConnectEvent.class, event -> {
            Service service = installed.service;
            if (service == null || !service.storage.enter(event.getPlayerRef(), event.getHolder())) {
                Game.disconnect(event.getPlayerRef(), Reasons.NOT_RESERVED);
            }
        });
        events.register(PlayerDisconnectEvent.class, event ->
            ifConnected(service -> service.visits.disconnecting(event.getPlayerRef())));
    }

    private void ifConnected(Consumer<Service> step) {
        if (installed.service != null) {
            step.accept(installed.service);
        }
    }

    /** When the server stops, the worlds have stopped already, and this returns once every save is settled. */
    @Override
    protected void shutdown() {
        stopping = true;
        installed.unloaded = !Game.isStopping();
        BACKGROUND.execute(this::retire);
        if (installed.unloaded) {
            LOG.warning("Players are being saved and sent away. Nobody can log in until the plugin is loaded again");
            // The game does not call an unloaded plugin again when it stops.
            Runtime.getRuntime().addShutdownHook(new Thread(installed.retired::join));
        } else {
            installed.retired.join();
        }
    }

    private void retire() {
        try {
            started.join();
            ifConnected(Service::close);
        } finally {
            installed.retired.complete(installed.gameStorage().join());
        }
    }
}
