package standin;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A thread, and the players whose entities it owns. */
final class World extends com.hypixel.hytale.server.core.universe.world.World {
    final String name;
    final boolean savesPlayers;
    /** Ghosts too, whose connection has closed. */
    final Set<Connection> entities = ConcurrentHashMap.newKeySet();
    private final ExecutorService tasks;
    private volatile Thread thread;
    private volatile CompletableFuture<Void> stall = CompletableFuture.completedFuture(null);

    World(String name, boolean savesPlayers) {
        this.name = name;
        this.savesPlayers = savesPlayers;
        tasks = Executors.newSingleThreadExecutor(task -> thread = Server.daemon(task));
    }

    /** Throws once the world has stopped. */
    @Override
    public void execute(Runnable task) {
        run(task);
    }

    /** No task runs while the world is stalled, or while a plugin is being unloaded. */
    CompletableFuture<Void> run(Runnable task) {
        return CompletableFuture.runAsync(() -> {
            stall.join();
            Server.UNLOADING.readLock().lock();
            try {
                task.run();
            } finally {
                Server.UNLOADING.readLock().unlock();
            }
        }, tasks);
    }

    boolean isThisThread() {
        return Thread.currentThread() == thread;
    }

    void stall() {
        stall = new CompletableFuture<>();
    }

    void resume() {
        stall.complete(null);
    }

    /** What happens every ten seconds: those who have changed in a way that the game notices are saved. */
    CompletableFuture<Void> timedSave() {
        return run(() -> {
            for (Connection entity : entities) {
                if (savesPlayers && entity.changed) {
                    entity.changed = false;
                    entity.save();
                }
            }
        });
    }

    void stop() {
        run(() -> entities.forEach(Connection::leaveWorld)).join();
        tasks.shutdown();
    }
}
