package com.hypixel.hytale.component;

import com.hypixel.hytale.server.core.modules.entity.teleport.Teleport;
import standin.Connection;

public record Store<E>(E getExternalData, standin.World world) {
    public <T extends Component<E>> T getComponent(Ref<E> entity, ComponentType<E, T> type) {
        check(entity);
        return type.view().apply(entity.entity());
    }

    /** A teleport is carried out before this returns. */
    public <T extends Component<E>> void addComponent(Ref<E> entity, ComponentType<E, T> type, T component) {
        check(entity);
        Teleport teleport = (Teleport) component;
        ((Connection) entity.entity()).obey((standin.World) teleport.world(), teleport.place());
    }

    private void check(Ref<E> entity) {
        world.requireThisThread();
        if (entity.entity() instanceof Connection player && player.world() != world) {
            throw new IllegalStateException("Invalid entity reference");
        }
    }
}
