package wayhold.plugin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/** Everything that runs between connecting to the gateway and leaving it. */
final class Service {
    /** The game has no event for "the last save has been made", so this is how soon that is noticed. */
    private static final long WATCH_MILLIS = 10;
    private static final long HEARTBEAT_MILLIS = 100;
    /** Between sweeps of the server's own files is a pause of 20 times what the last one took, within these bounds. */
    private static final long SHORTEST_SWEEP_PAUSE_MILLIS = 5_000, LONGEST_SWEEP_PAUSE_MILLIS = 300_000;
    private static final long SHUTDOWN_PATIENCE_SECONDS = 3;

    final Visits visits;
    final GatewayStorage storage;

    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(3, Lanes::daemon);
    private final Lanes lanes = new Lanes();
    private final Unsaved unsaved;
    /** Null if the settings name a gateway. */
    private final OwnGateway ownGateway;
    private final Lease lease;
    private final FileCheck check;
    private final Live live;
    private long nextSweepAt = System.nanoTime();

    Service(StoragePlugin plugin, Settings settings, PlayerStorage gameStorage) throws Exception {
        Path folder = settings.folder();
        ownGateway = settings.gateway() == null ? new OwnGateway(folder, settings.console()) : null;
        Gateway.Location location = ownGateway == null ? new NamedGateway(settings.gateway(), folder) : ownGateway;
        // A gateway of the plugin's own that cannot even start once is not waited for.
        location.address();
        Gateway gateway = new Gateway(location, settings.name());
        OwnFiles files = new OwnFiles(Game.playersFolder(), folder);
        lease = new Lease(gateway, files, settings);
        lease.open();
        unsaved = new Unsaved(folder.resolve("unsaved"), gateway, lease, files);
        check = new FileCheck(gateway, lease, files, unsaved);
        Players players = new Players(gateway, lease, gameStorage, files, check);
        visits = new Visits(players, lease, lanes);
        storage = new GatewayStorage(players, visits, lanes);

        Runnable heartbeat = () -> lease.renewIfDue(visits::known, visits::releaseStray);
        // On a busy machine, the first request can take much of the lease that it begins.
        heartbeat.run();
        Lanes.every(timer, HEARTBEAT_MILLIS, heartbeat);
        Lanes.every(timer, WATCH_MILLIS, visits::watch);
        Lanes.every(timer, HEARTBEAT_MILLIS, this::sweepIfDue);
        live = new Live(plugin, settings, gateway, lease, visits, lanes);

        Object where = ownGateway == null ? settings.gateway() : "a gateway of the plugin's own";
        StoragePlugin.LOG.info("Players are stored by " + where + ", where this server is " + settings.name());
        if (ownGateway == null && settings.gateway().showsTokenToOthers()) {
            StoragePlugin.LOG.warning("With http://, the token and the players cross the network unencrypted");
        }
    }

    /** Sends everybody away, and returns only when every save has been stored or refused. */
    void close() {
        visits.stop().join();
        if (!lanes.awaitIdle(SHUTDOWN_PATIENCE_SECONDS)) {
            Runnable discardCopies = unsaved.write(lanes.unsaved());
            do {
                StoragePlugin.LOG.warning("Waiting for the gateway to store the last saves. If the server is killed, "
                    + "its next start sends the copies in " + unsaved.folder);
            } while (!lanes.awaitIdle(10 * SHUTDOWN_PATIENCE_SECONDS));
            discardCopies.run();
        }
        live.close();
        timer.shutdown();
        // It runs once more, for those who are connecting but have not been loaded.
        visits.watch();
        lease.close();
        // A sweep ends with the lease, and must not start the gateway again after this.
        lanes.awaitIdle(SHUTDOWN_PATIENCE_SECONDS);
        if (ownGateway != null) {
            ownGateway.stop();
        }
    }

    private void sweepIfDue() {
        long started = System.nanoTime();
        if (started - nextSweepAt < 0 || !lease.takesLogins()) {
            return;
        }
        long pause = SHORTEST_SWEEP_PAUSE_MILLIS;
        try {
            // One that had files to send says nothing of how long the next will take.
            if (!check.sweep(lanes)) {
                long tookMillis = (System.nanoTime() - started) / 1_000_000;
                pause = Math.max(pause, Math.min(20 * tookMillis, LONGEST_SWEEP_PAUSE_MILLIS));
            }
        } catch (IOException failure) {
            StoragePlugin.LOG.warning("This server's own files will be checked again: " + failure.getMessage());
        } finally {
            nextSweepAt = System.nanoTime() + MILLISECONDS.toNanos(pause);
        }
    }
}
