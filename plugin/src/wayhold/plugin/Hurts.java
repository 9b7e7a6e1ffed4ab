package wayhold.plugin;

import com.hypixel.hytale.component.ArchetypeChunk;
import com.hypixel.hytale.component.CommandBuffer;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.component.SystemGroup;
import com.hypixel.hytale.component.query.Query;
import com.hypixel.hytale.server.core.modules.entity.damage.Damage;
import com.hypixel.hytale.server.core.modules.entity.damage.DamageEventSystem;
import com.hypixel.hytale.server.core.modules.entity.damage.DamageModule;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.function.Consumer;

/** Hears of damage to players, once the game and other plugins have had their say. */
final class Hurts extends DamageEventSystem {
    private final Consumer<PlayerRef> listener;

    private Hurts(Consumer<PlayerRef> listener) {
        this.listener = listener;
    }

    static void register(StoragePlugin plugin, Consumer<PlayerRef> listener) {
        plugin.getEntityStoreRegistry().registerSystem(new Hurts(listener));
    }

    @Override
    public Query<EntityStore> getQuery() {
        return PlayerRef.getComponentType();
    }

    @Override
    public SystemGroup<EntityStore> getGroup() {
        return DamageModule.get().getInspectDamageGroup();
    }

    /** An exception in a system would stop its world. */
    @Override
    public void handle(int index, ArchetypeChunk<EntityStore> entities, Store<EntityStore> store,
            CommandBuffer<EntityStore> buffer, Damage damage) {
        Ability.DAMAGE.attempt(() -> {
            if (damage.getAmount() > 0) {
                listener.accept(entities.getComponent(index, PlayerRef.getComponentType()));
            }
        });
    }
}
