package com.hypixel.hytale.component;

import com.hypixel.hytale.component.query.Query;

public class ComponentType<E, T extends Component<E>> implements Query<E> {}
