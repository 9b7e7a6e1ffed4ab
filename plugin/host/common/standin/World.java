package standin;

import com.hypixel.hytale.server.core.universe.world.WorldConfig;
import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A thread, and the players whose entities it owns. */
public final class World extends com.hypixel.hytale.server.core.universe.world.World {
    private static final long TICK = TimeUnit.SECONDS.toNanos(1) / 30;

    final String name;
    final boolean savesPlayers;
    /** Ghosts too, whose connection has closed. */
    final Set<Connection> entities = ConcurrentHashMap.newKeySet();
    private final WorldConfig config;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Thread thread = Server.daemon(this::tick);
    private volatile boolean stopped;
    private volatile CompletableFuture<Void> stall = CompletableFuture.completedFuture(null);

    World(String name, boolean savesPlayers, boolean isTemporary) {
        this.name = name;
        this.savesPlayers = savesPlayers;
        config = new WorldConfig(UUID.nameUUIDFromBytes(name.getBytes()), savesPlayers, isTemporary, Build.SPAWN);
        thread.start();
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public WorldConfig getWorldConfig() {
        return config;
    }

    @Override
    public ChunkStore getChunkStore() {
        return new ChunkStore(this);
    }

    /** The task waits for the next tick. Throws once the world has stopped. */
    @Override
    public void execute(Runnable task) {
        if (stopped) {
            throw new RejectedExecutionException("the world has stopped");
        }
        tasks.add(task);
    }

    /** For a test's own steps, which bring a tick forward so as not to wait for it. */
    CompletableFuture<Void> run(Runnable task) {
        // A copy, since the task would be skipped if whoever tires of waiting completed its own future.
        CompletableFuture<Void> done = CompletableFuture.runAsync(task, this).copy();
        LockSupport.unpark(thread);
        return done;
    }

    /** No task runs while the world is stalled, or while a plugin is being unloaded. */
    private void tick() {
        while (!stopped || !tasks.isEmpty()) {
            for (Runnable task; (task = tasks.poll()) != null; ) {
                stall.join();
                Server.UNLOADING.readLock().lock();
                try {
                    task.run();
                } catch (RuntimeException onlyLogged) {
                    onlyLogged.printStackTrace();
                } finally {
                    Server.UNLOADING.readLock().unlock();
                }
            }
            if (tasks.isEmpty()) {
                LockSupport.parkNanos(TICK - Math.floorMod(System.nanoTime(), TICK));
            }
        }
    }

    public boolean isThisThread() {
        return Thread.currentThread() == thread;
    }

    public void requireThisThread() {
        if (!isThisThread()) {
            throw new IllegalStateException("not on the thread of world " + name);
        }
    }

    void stall() {
        stall = new CompletableFuture<>();
    }

    void resume() {
        stall.complete(null);
    }

    /** What happens every ten seconds: those who have changed in a way that the game notices are saved. */
    CompletableFuture<Void> timedSave() {
        return run(this::saveChanged);
    }

    void saveChanged() {
        for (Connection entity : entities) {
            if (savesPlayers && entity.changed) {
                entity.changed = false;
                entity.save();
            }
        }
    }

    void stop() {
        run(() -> entities.forEach(Connection::leaveWorld)).join();
        stopped = true;
    }
}
