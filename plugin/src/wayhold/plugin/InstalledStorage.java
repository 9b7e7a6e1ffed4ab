package wayhold.plugin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.io.IOException;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What the game has as its {@code PlayerStorage}, in the early and the later form. It outlives the plugin, since the
 * game keeps it after an unload.
 *
 * <table>
 * <tr><th>While</th><th>Loads</th><th>Saves</th></tr>
 * <tr><td>The storage before this one still has players</td><td>fail</td><td>go to that storage</td></tr>
 * <tr><td>The plugin runs</td><td>go to the gateway</td><td>go to the gateway</td></tr>
 * <tr><td>The plugin is unloaded</td><td>fail</td><td>go to the gateway</td></tr>
 * </table>
 *
 * <p>A reloaded plugin has another class loader, so it knows its predecessor only by name, and as a {@link Supplier}.
 */
public final class InstalledStorage implements PlayerStorage, Supplier<CompletableFuture<PlayerStorage>> {
    /** Gives the game's own storage once this one has let go of everybody. */
    final CompletableFuture<PlayerStorage> retired = new CompletableFuture<>();
    /** Null until the plugin has connected. */
    volatile Service service;
    volatile boolean unloaded;

    private final PlayerStorage before;

    InstalledStorage(PlayerStorage before) {
        this.before = before;
    }

    /** The game's own storage, once no earlier load of this plugin has players. */
    @SuppressWarnings("unchecked")
    CompletableFuture<PlayerStorage> gameStorage() {
        if (before.getClass().getName().equals(getClass().getName())) {
            return ((Supplier<CompletableFuture<PlayerStorage>>) before).get();
        }
        return CompletableFuture.completedFuture(before);
    }

    @Override
    public CompletableFuture<PlayerStorage> get() {
        return retired;
    }

    @Override
    public CompletableFuture<Holder<EntityStore>> load(UUID player) {
        return ifRunning(storage -> storage.load(player));
    }

    @Override
    public CompletableFuture<Void> save(UUID player, Holder<EntityStore> holder) {
        return service == null ? before.save(player, holder) : heldIfLast(service.storage.save(player, holder));
    }

    /** Saves that queue up merge anyway, so it makes no difference whether one is required. */
    @Override
    public CompletableFuture<Void> save(UUID player, Holder<EntityStore> holder, boolean required) {
        return service == null ? before.save(player, holder, required) : save(player, holder);
    }

    @Override
    public CompletableFuture<Void> update(UUID player, Consumer<Holder<EntityStore>> change) {
        return heldIfLast(ifRunning(storage -> storage.update(player, change)));
    }

    @Override
    public CompletableFuture<Void> remove(UUID player) {
        return heldIfLast(ifRunning(storage -> storage.remove(player)));
    }

    @Override
    public Set<UUID> getPlayers() throws IOException {
        return running().getPlayers();
    }

    private GatewayStorage running() throws IOException {
        if (unloaded) {
            throw new IOException("Wayhold is unloaded, and loads no player until `plugin load Wayhold:Storage`, "
                + "or a restart");
        }
        if (service == null) {
            throw new IOException("Wayhold is starting, and loads no player yet");
        }
        return service.storage;
    }

    private <T> CompletableFuture<T> ifRunning(Function<GatewayStorage, CompletableFuture<T>> call) {
        try {
            return call.apply(running());
        } catch (IOException refusal) {
            StoragePlugin.LOG.warning(refusal.getMessage());
            return CompletableFuture.failedFuture(refusal);
        }
    }

    /** A plugin that stops after this one may write a player and not wait, and the process is about to exit. */
    private CompletableFuture<Void> heldIfLast(CompletableFuture<Void> write) {
        if (retired.isDone() && !unloaded) {
            write.exceptionally(logged -> null)
                .completeOnTimeout(null, Gateway.TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
        }
        return write;
    }
}
