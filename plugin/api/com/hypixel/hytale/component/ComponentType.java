package com.hypixel.hytale.component;

public class ComponentType<E, T extends Component<E>> {}
